"""Print the layout table of the running CPython, as measured by a C compiler from its headers.

python tools/generate_layout.py > src/wager/cpython/layout_311.py
"""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PRELUDE = """
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>
#include <structmember.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_moduleobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#define FIELD(name, T, member) \\
    printf("    \\"%s\\": (%zu, %zu),\\n", name, offsetof(T, member), sizeof ((T *)0)->member);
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
    "PySetObject": "set_size=used set_fill=fill set_mask=mask set_table=table",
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
    "_PyStackChunk": "chunk_previous=previous chunk_size=size chunk_top=top chunk_data=data[0]",
}

BY_VERSION = {
    (3, 11): {
        "PyLongObject": "int_size=ob_base.ob_size int_digits=ob_digit[0]",
        "PyDictObject": "dict_version=ma_version_tag",
        "PyGenObject": "generator_code=gi_code generator_frame=gi_iframe[0]",
        "PyFrameObject": """frame_object_back=f_back frame_object_opcodes=f_trace_opcodes
            frame_object_data=_f_frame_data[0]""",
        "_PyInterpreterFrame": """frame_function=f_func frame_code=f_code frame_position=prev_instr
            frame_stack=stacktop frame_state=is_entry""",
        "PyThreadState": """thread_depth_left=recursion_remaining thread_cframe=cframe thread_tracer=c_tracefunc
            thread_profiler=c_profilefunc thread_tracer_state=c_traceobj thread_profiler_state=c_profileobj
            thread_async_error=async_exc thread_event=tracing_what""",
        "_PyCFrame": "cframe_traced=use_tracing cframe_frame=current_frame",
        "PyInterpreterState": """breaker=ceval.eval_breaker interpreter_gil_wanted=ceval.gil_drop_request
            interpreter_async_error=ceval.pending.async_exc interpreter_hook=eval_frame
            interpreter_collecting=gc.collecting""",
    },
    (3, 14): {
        "PyObject": "object_flags=ob_flags",
        "PyGenObject": "generator_frame=gi_iframe.f_executable",
        "PyCodeObject": "code_version=co_version",
        "PyLongObject": "int_size=long_value.lv_tag int_digits=long_value.ob_digit[0]",
        "PyDictObject": "dict_version=_ma_watcher_tag",
        "PyDictValues": "values_capacity=capacity values_size=size values_valid=valid",
        "_PyInterpreterFrame": """frame_function=f_funcobj frame_code=f_executable frame_position=instr_ptr
            frame_stack=stackpointer frame_state=return_offset frame_visited=visited""",
        "PyThreadState": """thread_depth_left=py_recursion_remaining thread_frame=current_frame breaker=eval_breaker
            thread_event=what_event""",
    },
}


def table() -> str:
    lines = []
    for structures in (COMMON, BY_VERSION[sys.version_info[:2]]):
        for structure, fields in structures.items():
            for field in fields.split():
                ours, theirs = field.split("=")
                lines.append(f'FIELD("{ours}", {structure}, {theirs})')
    lines.append('printf("    \\"ascii_items\\": (%zu, 1),\\n", sizeof(PyASCIIObject));')
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layout.c"), Path(folder, "layout")
        source.write_text(PRELUDE + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
        subprocess.run(["cc", "-w", "-I", sysconfig.get_path("include"), source, "-o", program], check=True)
        fields = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    version = "{}.{}".format(*sys.version_info)
    title = f"Offsets and sizes in CPython {version}. Written by tools/generate_layout.py."
    return f'"""{title}"""\n\nFIELDS = {{\n{fields}}}\n'


if __name__ == "__main__":
    sys.stdout.write(table())
