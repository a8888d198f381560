"""Measures the running CPython's structures with a C compiler, from its headers, and updates wager's table.

python tools/generate_layout.py [--check]
"""

import difflib
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

VERSION, NEWEST = sys.version_info[:2], (3, 99)
TABLES = Path(__file__).parent.parent / "src/wager/cpython/offsets.py"
TITLE = '"""Offsets and sizes, as each version changes them. Written by tools/generate_layout.py."""'
FRAME, THREAD, INTERPRETER = "_PyInterpreterFrame", "PyThreadState", "PyInterpreterState"
PRELUDE = """
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>
#include <structmember.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_moduleobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#define FIELD(name, T, member) \\
    printf("%s %zu %zu\\n", name, offsetof(T, member), sizeof ((T *)0)->member);
"""

# For each structure: wager's prefix, then each field as `ours=theirs`.
COMMON = {
    "PyObject": "type=ob_type refcount=ob_refcnt",
    "PyVarObject": "size=ob_size",
    "PyFloatObject": "float_value=ob_fval",
    "PyListObject": "list_items=ob_item list_capacity=allocated",
    "PyTupleObject": "tuple_items=ob_item[0]",
    "PyBytesObject": "bytes_items=ob_sval[0]",
    "PyByteArrayObject": "bytearray_items=ob_start",
    "PyComplexObject": "complex_real=cval.real complex_imaginary=cval.imag",
    "PyMemoryViewObject": """view_owner=mbuf view_flags=flags view_data=view.buf view_item_size=view.itemsize
        view_read_only=view.readonly view_rank=view.ndim view_format=view.format view_sizes=view.shape
        view_strides=view.strides view_pointers=view.suboffsets""",
    "_PyManagedBufferObject": "view_owner_flags=flags",
    "PyCellObject": "cell_value=ob_ref",
    "PyASCIIObject": "str_length=length str_hash=hash str_state=state",
    "PySetObject": "set_size=used set_fill=fill set_mask=mask set_table=table set_finger=finger",
    "PyDictObject": "dict_size=ma_used dict_keys=ma_keys dict_values=ma_values",
    "PyDictKeysObject": """keys_log_size=dk_log2_size keys_log_index_bytes=dk_log2_index_bytes keys_kind=dk_kind
        keys_usable=dk_usable keys_version=dk_version keys_count=dk_nentries keys_indices=dk_indices[0]""",
    "PyDictValues": "values_items=values[0]",
    "PyModuleObject": "module_dict=md_dict",
    "PyTypeObject": """type_name=tp_name type_flags=tp_flags type_version=tp_version_tag type_dealloc=tp_dealloc
        type_next=tp_iternext type_iter=tp_iter type_finalize=tp_finalize type_getattr=tp_getattro
        type_setattr=tp_setattro type_as_sequence=tp_as_sequence type_new=tp_new type_init=tp_init
        type_alloc=tp_alloc type_call=tp_call type_dict_offset=tp_dictoffset
        type_get=tp_descr_get type_hash=tp_hash type_compare=tp_richcompare type_length=tp_basicsize
        type_base=tp_base type_traverse=tp_traverse type_weak_offset=tp_weaklistoffset""",
    "PyHeapTypeObject": "type_shared_keys=ht_cached_keys",
    "PyFunctionObject": """function_code=func_code function_globals=func_globals function_builtins=func_builtins
        function_defaults=func_defaults function_kwdefaults=func_kwdefaults function_closure=func_closure
        function_annotations=func_annotations function_name=func_name function_qualname=func_qualname""",
    "PyMethodObject": "method_function=im_func method_self=im_self",
    "PyCFunctionObject": "builtin_definition=m_ml builtin_self=m_self",
    "PyMethodDescrObject": "descriptor_definition=d_method",
    "PyMemberDescrObject": "member_definition=d_member descriptor_class=d_common.d_type",
    "PyMemberDef": "member_type=type member_offset=offset member_flags=flags",
    "PyMethodDef": "definition_function=ml_meth definition_flags=ml_flags",
    "PyWeakReference": "weak_target=wr_object",
    "PyCodeObject": """code_extra=co_extra code_units=co_code_adaptive[0] code_slot_count=co_nlocalsplus
        code_stack_size=co_stacksize code_slot_kinds=co_localspluskinds code_slot_names=co_localsplusnames
        code_free_count=co_nfreevars code_cell_count=co_ncellvars code_handlers=co_exceptiontable
        code_start=_co_firsttraceable code_flags=co_flags code_argument_count=co_argcount
        code_keyword_count=co_kwonlyargcount code_nameless_count=co_posonlyargcount""",
    "PyFrameObject": "frame_object_frame=f_frame frame_object_line=f_lineno",
    "_PyInterpreterFrame": """frame_globals=f_globals frame_builtins=f_builtins frame_locals=f_locals
        frame_object=frame_obj frame_previous=previous frame_owner=owner frame_slots=localsplus[0]""",
    "PyThreadState": """thread_previous=prev thread_next=next thread_id=id thread_tracing=tracing
        thread_interpreter=interp thread_handling=exc_info thread_origin_depth=coroutine_origin_tracking_depth
        thread_chunk=datastack_chunk thread_stack_top=datastack_top thread_stack_limit=datastack_limit""",
    "PyGenObject": """generator_weak=gi_weakreflist generator_name=gi_name generator_qualname=gi_qualname
        generator_handling=gi_exc_state.exc_value generator_outer=gi_exc_state.previous_item
        generator_origin=gi_origin_or_finalizer generator_hooked=gi_hooks_inited generator_state=gi_frame_state""",
    "struct _gil_runtime_state": "gil_holder=last_holder",
    "_PyStackChunk": "chunk_previous=previous chunk_size=size chunk_top=top chunk_data=data[0]",
}

# The first and last versions that have each of these.
SOME = [
    ((3, 11), (3, 11), "PyLongObject", "int_size=ob_base.ob_size int_digits=ob_digit[0]"),
    ((3, 12), NEWEST, "PyLongObject", "int_size=long_value.lv_tag int_digits=long_value.ob_digit[0]"),
    ((3, 12), (3, 13), "PyObject", "refcount=ob_refcnt_split[0]"),
    ((3, 14), NEWEST, "PyObject", "object_flags=ob_flags"),
    ((3, 11), (3, 13), "PyDictObject", "dict_version=ma_version_tag"),
    ((3, 14), NEWEST, "PyDictObject", "dict_version=_ma_watcher_tag"),
    ((3, 13), NEWEST, "PyDictValues", "values_capacity=capacity values_size=size values_valid=valid"),
    ((3, 15), NEWEST, "PyTypeObject", "type_item_at=_tp_iteritem"),
    ((3, 13), NEWEST, "PyCodeObject", "code_version=co_version"),
    ((3, 11), (3, 11), "PyGenObject", "generator_code=gi_code"),
    ((3, 11), (3, 13), "PyGenObject", "generator_frame=gi_iframe[0]"),
    ((3, 14), NEWEST, "PyGenObject", "generator_frame=gi_iframe.f_executable"),
    ((3, 11), (3, 11), "PyFrameObject", "frame_object_opcodes=f_trace_opcodes"),
    ((3, 11), (3, 12), "PyFrameObject", "frame_object_back=f_back frame_object_data=_f_frame_data[0]"),
    ((3, 11), (3, 11), FRAME, "frame_function=f_func frame_state=is_entry"),
    ((3, 12), NEWEST, FRAME, "frame_function=f_funcobj frame_state=return_offset"),
    ((3, 11), (3, 12), FRAME, "frame_code=f_code frame_position=prev_instr"),
    ((3, 13), NEWEST, FRAME, "frame_code=f_executable frame_position=instr_ptr"),
    ((3, 11), (3, 13), FRAME, "frame_stack=stacktop"),
    ((3, 14), NEWEST, FRAME, "frame_stack=stackpointer frame_visited=visited"),
    ((3, 11), (3, 11), THREAD, "thread_depth_left=recursion_remaining thread_event=tracing_what"),
    ((3, 12), NEWEST, THREAD, "thread_depth_left=py_recursion_remaining thread_event=what_event"),
    ((3, 12), (3, 13), THREAD, "thread_c_depth_left=c_recursion_remaining"),
    ((3, 11), (3, 12), THREAD, "thread_cframe=cframe thread_async_error=async_exc thread_tracer=c_tracefunc"),
    ((3, 11), (3, 12), THREAD, "thread_profiler=c_profilefunc thread_tracer_state=c_traceobj"),
    ((3, 11), (3, 12), THREAD, "thread_profiler_state=c_profileobj"),
    ((3, 13), NEWEST, THREAD, "thread_frame=current_frame breaker=eval_breaker"),
    ((3, 11), (3, 11), "_PyCFrame", "cframe_traced=use_tracing"),
    ((3, 11), (3, 12), "_PyCFrame", "cframe_frame=current_frame"),
    ((3, 11), (3, 12), INTERPRETER, "breaker=ceval.eval_breaker interpreter_gil_wanted=ceval.gil_drop_request"),
    ((3, 11), (3, 12), INTERPRETER, "interpreter_async_error=ceval.pending.async_exc"),
    ((3, 11), (3, 11), INTERPRETER, "interpreter_hook=eval_frame interpreter_collecting=gc.collecting"),
    ((3, 11), (3, 11), "_PyRuntimeState", "runtime_gil=ceval.gil.interval"),
    ((3, 12), NEWEST, INTERPRETER, "interpreter_gil=ceval.gil"),
    ((3, 12), (3, 12), INTERPRETER, "interpreter_monitoring=monitoring_version collection_due=ceval.gc_scheduled"),
]


def measure() -> dict[str, tuple[int, int]]:
    some = [(structure, fields) for first, last, structure, fields in SOME if first <= VERSION <= last]
    lines = [
        'FIELD("{}", {structure}, {})'.format(*field.split("="), structure=structure)
        for structure, fields in [*COMMON.items(), *some]
        for field in fields.split()
    ]
    lines.append('printf("ascii_items %zu 1\\n", sizeof(PyASCIIObject));')
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layout.c"), Path(folder, "layout")
        source.write_text(PRELUDE + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
        subprocess.run(["cc", "-w", "-I", sysconfig.get_path("include"), source, "-o", program], check=True)
        rows = subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()
    return {name: (int(offset), int(size)) for name, offset, size in map(str.split, rows)}


def text_with(measured: dict[str, tuple[int, int]]) -> str:
    tables, fields = {}, {}
    for version, changes in runpy.run_path(str(TABLES))["CHANGES"].items():
        tables[version] = fields = {name: place for name, place in (fields | changes).items() if place}
    lines, earlier = [], {}
    for version, fields in sorted((tables | {VERSION: measured}).items()):
        changed = [name for name in sorted(fields | earlier) if fields.get(name) != earlier.get(name)]
        lines += [f"    {version}: {{", *(f'        "{name}": {fields.get(name)},' for name in changed), "    },"]
        earlier = fields
    return "\n".join(
        [TITLE, "", "CHANGES: dict[tuple[int, int], dict[str, tuple[int, int] | None]] = {", *lines, "}", ""]
    )


if __name__ == "__main__":
    text = text_with(measure())
    if sys.argv[1:] == ["--check"]:
        sys.exit("".join(difflib.unified_diff(TABLES.read_text().splitlines(True), text.splitlines(True), n=0)) or None)
    TABLES.write_text(text)
