from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import Constant
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode


def round_trip(message):
    data = encode(message)
    assert body_length(data) == len(data) - HEADER_LENGTH
    return decode(data[HEADER_LENGTH:])


def test_records_survive_inside_records_lists_and_dicts():
    artefact = Artefact(b"\0\xff", b"", {"symbol": (1,)}, {"entry": 0}, ((0, 4, "type"),), [1])
    message = {(1, "key"): [artefact, Refusal("why", is_fault=True)]}
    assert round_trip(message) == message


def test_constants_keep_their_type_and_sign():
    constants = [1, 1.0, True, -0.0, float("nan"), 2**100, "\ud800", None, (1,)]
    assert repr(round_trip(constants)) == repr(constants)


def test_equal_messages_are_equal_bytes_since_those_are_the_caches_key():
    shared = "not interned"
    assert encode([shared, shared]) == encode([" ".join(shared.split()), " ".join(shared.split())])


def test_a_record_that_recurs_is_sent_once():
    inner = Constant("s1", "PyUnicode_Type", "a long enough text")
    message = [Constant("s0", "PyTuple_Type", [inner, inner]), inner]
    assert round_trip(message) == message
    assert encode(message).count(b"a long enough text") == 1
