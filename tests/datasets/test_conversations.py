import json

import pytest

from evcore.errors import InputError

SYSTEM = {"role": "system", "content": "Be brief."}
HELLO = {"role": "user", "content": "Hello"}
REPLY = {"role": "assistant", "content": "Hi"}
BYE = {"role": "user", "content": "Bye"}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "1", "content": '{"a":1}'}


@pytest.mark.parametrize(
    ("row", "text", "messages", "turns"),
    [
        ({"input": [SYSTEM, HELLO, REPLY, BYE]}, "Bye", [SYSTEM, HELLO, REPLY, BYE], []),
        ({"input": repr([HELLO])}, "Hello", [HELLO], []),
        ({"input": repr([HELLO | {1: 2}])}, "Hello", [HELLO | {"1": 2}], []),
        ({"input": [SYSTEM]}, "Be brief.", [SYSTEM], []),
        ({"input": '[{"role": "admin"}]'}, '[{"role": "admin"}]', [], []),
        ({"input_query": "short", "chat_completion_input": json.dumps([HELLO])}, "short", [HELLO], []),
        ({"input": "Bye", "messages": [HELLO, REPLY]}, "Bye", [HELLO, REPLY, BYE], []),
        ({"input": "Bye", "messages": "[]", "turns": ""}, "Bye", [], []),
        ({"messages": [HELLO, CALL, RESULT | {"content": {"a": 1}}]}, "Hello", [HELLO, CALL, RESULT], []),
        ({"question": [[HELLO]]}, "Hello", [HELLO], []),
        ({"question": [[SYSTEM, HELLO], [BYE]]}, "Bye", [SYSTEM], ["Hello", "Bye"]),
        ({"turns": '["Hello", 1.10]'}, "1.10", [], ["Hello", "1.10"]),
        ({"messages": [HELLO, REPLY], "turns": [BYE]}, "Bye", [HELLO, REPLY], ["Bye"]),
    ],
)
def test_conversations_as_datasets_spell_them(read, row, text, messages, turns):
    [case] = read("a.jsonl", json.dumps(row))
    assert (case.input, case.messages, case.turns) == (text, messages, turns)


@pytest.mark.parametrize("more", [{}, {"input": "Hello"}])
def test_a_transcripts_last_reply_is_its_gold(read, more):
    [case] = read("a.jsonl", json.dumps({"messages": [HELLO, REPLY]} | more))
    assert (case.messages, case.expected) == ([HELLO], "Hi")


@pytest.mark.parametrize(
    ("part", "image"),
    [
        ({"type": "image_url", "image_url": {"url": "data:x", "detail": "low"}}, {"url": "data:x", "detail": "low"}),
        ({"type": "image", "image": {"url": {"uri": "data:x"}, "data": None}}, {"url": "data:x"}),
        ({"type": "image", "image": {"data": "/9j/AAAA"}}, {"url": "data:image/jpeg;base64,/9j/AAAA"}),
        ({"type": "image", "data": "iVBORw0K"}, {"url": "data:image/png;base64,iVBORw0K"}),
    ],
)
def test_images_become_image_url_parts(read, part, image):
    [case] = read("a.jsonl", json.dumps({"messages": [{"role": "user", "content": [part, "What is it?"]}]}))
    assert case.input == "What is it?"
    assert case.messages[0]["content"] == [
        {"type": "image_url", "image_url": image},
        {"type": "text", "text": "What is it?"},
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"messages": "[{'role': 'user'"}, "the messages are not a valid list"),
        ({"messages": [{"role": "usr", "content": "x"}]}, "unknown role 'usr'. Did you mean 'user'"),
        ({"messages": [{"role": "user", "content": [{"type": "audio", "data": "x"}]}]}, "neither text nor an image"),
        ({"messages": [{"role": "user", "content": " "}]}, "the input is empty"),
        ({"turns": [HELLO, REPLY]}, "each turn must be the user's text"),
        ({"turns": '["a", "b'}, "the turns are not a valid list"),
        ({"turns": "[first, second]"}, "the turns are not a valid list"),
        ({"input": [HELLO], "messages": [BYE]}, "both 'input' and 'messages' hold messages"),
    ],
)
def test_broken_conversations_are_refused(read, row, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read("a.jsonl", json.dumps(row))
