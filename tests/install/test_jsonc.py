import json
import random

import pytest

from gitmem.install import jsonc

GAPS = ["", "", " ", "\n", "\r\n\t", ' // a "comment", with } and ]\n', "/* {x, */"]
SCALARS = [1, -2.5e3, True, None, "", "http://a/*b*/", 'q"}\\', "部署,]"]


def random_value(rng, depth):
    kind = rng.random()
    if depth and kind < 0.4:
        return {key: random_value(rng, depth - 1) for key in rng.sample(["a", "b", "//", 'c"'], rng.randrange(4))}
    if depth and kind < 0.7:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice(SCALARS)


def spelled(rng, value):
    """`value` with comments, odd spacing and trailing commas."""
    if isinstance(value, dict):
        parts, brackets = [f"{spelled(rng, key)}:{spelled(rng, inner)}" for key, inner in value.items()], "{}"
    elif isinstance(value, list):
        parts, brackets = [spelled(rng, inner) for inner in value], "[]"
    else:
        return rng.choice(GAPS) + json.dumps(value, ensure_ascii=False) + rng.choice(GAPS)
    trailing = rng.choice(["", ","]) if parts else ""
    return rng.choice(GAPS) + brackets[0] + ",".join(parts) + trailing + rng.choice(GAPS) + brackets[1]


def containers(value, keys=()):
    if isinstance(value, dict | list):
        yield keys, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*keys, key))


@pytest.mark.parametrize("seed", range(4))
def test_edits_agree_with_the_same_edits_on_parsed_data(seed):
    rng = random.Random(seed)
    for _ in range(250):
        data = {"root": random_value(rng, 3)}
        text = spelled(rng, data)
        assert jsonc.load(text) == data
        keys, container = rng.choice(list(containers(data)))
        key = "new" if isinstance(container, dict) else len(container)

        added = jsonc.put(text, (*keys, key), {"x": [1]})
        container.update(new={"x": [1]}) if key == "new" else container.append({"x": [1]})
        assert jsonc.load(added) == data
        assert added.count("comment") == text.count("comment")

        victim = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
        del container[victim]
        assert jsonc.load(jsonc.remove(added, (*keys, victim))) == data


def test_a_new_member_follows_the_files_own_style_and_leaves_without_a_trace():
    text = '\ufeff{\r\n\t"a": 1 // one\r\n}\r\n'

    added = jsonc.put(text, ("b", 0), True)

    assert added == '\ufeff{\r\n\t"a": 1, // one\r\n\t"b": [\r\n\t\ttrue\r\n\t]\r\n}\r\n'
    assert jsonc.remove(added, ("b",)) == text


def test_a_removal_that_would_uncover_an_earlier_copy_is_refused():
    with pytest.raises(ValueError, match="cannot edit safely"):
        jsonc.remove('{"servers": {"gitmem": 1, "gitmem": 2}}', ("servers", "gitmem"))


@pytest.mark.parametrize("text", ["{", '{"a" 1}', "{'a': 1}", '{"a": 1}}', '{"a": 1,,}'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.load(text)


@pytest.mark.parametrize("text", ['/* never closed\n{"a": 1}', '{"a": nu/**/ll}', "{} /*/", "{ /**/ , }"])
def test_a_comment_cannot_hide_bad_json(text):
    with pytest.raises(ValueError):
        jsonc.load(text)


@pytest.mark.parametrize("space", ["\u00a0", "\u3000", "\x0b"])
def test_a_comment_that_ends_in_an_unusual_space_stays_whole(space):
    text = f'{{\n  "a": 1 // mine{space}\n}}\n'
    added = jsonc.put(text, ["b"], 2)
    assert jsonc.load(added) == {"a": 1, "b": 2} and jsonc.remove(added, ["b"]) == text
