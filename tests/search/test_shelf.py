import multiprocessing
import random
import shutil
import threading

import pytest

from gitmem.search import ranking
from gitmem.search.query import Query

WORDS = "cache deploy port queue redis token schema index retry build lint proxy [[n1]] [[n2]]".split()


def answers(shelf, model=None):
    if model:
        assert shelf.embed(model, lambda: False) == 0
    queries = [Query(text, 50, strict=strict) for text in ("cache port", "redis", "dpeloy") for strict in (False, True)]
    return dict(shelf.cards), dict(shelf.stamps), [ranking.search([shelf], query, model) for query in queries]


def catch_up(notes, shelf):
    """What the store's scan does."""
    files = notes.on_disk()
    changed = {key: stamp for key, stamp in files.items() if shelf.stamps.get(key) != stamp}
    shelf.update(changed, shelf.stamps.keys() - files.keys())
    return shelf


def change_something(notes, chance):
    id = f"n{chance.randrange(40)}"
    if chance.random() < 0.25:
        notes.remove(id)
    else:
        text = " ".join(chance.choices(WORDS, k=chance.choice((2, 8, 900))))
        notes.write(id, text, session=chance.choice(("", "s1", "s2")), tags=chance.choice(("", "a", "b")))


@pytest.mark.parametrize("seed", range(3))
def test_any_history_gives_the_results_of_a_rebuild(notes, seed):
    chance = random.Random(seed)
    for step in range(150):
        change_something(notes, chance)
        if chance.random() < 0.3:
            notes.shelf.save()
        if chance.random() < 0.1:
            notes.shelf = catch_up(notes, notes.reopened())
        if step % 15 == 0:
            assert answers(notes.shelf) == answers(notes.rebuilt())


def test_vectors_too_give_the_results_of_a_rebuild(notes, model):
    chance = random.Random(7)
    for _ in range(25):
        change_something(notes, chance)
        notes.shelf.embed(model, lambda: False)
    notes.shelf.save()
    assert answers(notes.reopened(), model) == answers(notes.rebuilt(), model)


def test_a_saved_shelf_opens_without_reading_a_memory(rules):
    assert rules.shelf.unsaved == 6
    rules.shelf.save()
    assert rules.shelf.unsaved == 0
    expected = answers(rules.shelf)
    shutil.rmtree(rules.root / "memories")
    assert answers(rules.reopened()) == expected


def test_a_file_that_cannot_be_loaded_leaves_the_shelf(rules):
    version, key = rules.shelf.version, rules.key("port")
    (rules.root / key).unlink()
    rules.shelf.update({key: (1,)}, [])
    assert key not in {*rules.shelf.cards, *rules.shelf.stamps}
    assert (rules.find("staging"), rules.shelf.version > version) == ([], True)


def test_a_small_save_leaves_the_big_segment_alone_and_segments_stay_few(notes):
    for number in range(120):
        notes.write(f"n{number}", f"note {number}")
    notes.shelf.save()
    (big,) = notes.cache.glob("*.segment")
    for number in range(12):
        notes.write(f"extra{number}", "one more")
        notes.shelf.save()
    assert big.exists()
    assert len(list(notes.cache.glob("*.segment"))) <= 3


@pytest.mark.parametrize("name", ["manifest", "*.segment"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + b"123456789"])
def test_a_damaged_shelf_starts_empty_and_an_open_one_carries_on(rules, name, damage):
    rules.shelf.save()
    rules.shelf = rules.reopened()
    (path,) = rules.cache.glob(name)
    path.write_bytes(damage(path.read_bytes()))
    assert rules.reopened().cards == {}
    assert rules.find("staging") == ["port"]
    catch_up(rules, rules.reopened()).save()
    assert answers(rules.reopened()) == answers(rules.rebuilt())


def test_a_deleted_folder_is_written_again(rules):
    rules.shelf.save()
    shutil.rmtree(rules.cache)
    rules.shelf.save()
    assert answers(rules.reopened()) == answers(rules.rebuilt())


def test_saves_and_searches_run_beside_updates(notes):
    done, errors = threading.Event(), []

    def repeat(work):
        try:
            while not done.wait(0.001):
                work()
        except Exception as error:
            errors.append(error)

    jobs = (notes.shelf.save, lambda: notes.find("cache port"))
    threads = [threading.Thread(target=repeat, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    chance = random.Random(3)
    for _ in range(300):
        change_something(notes, chance)
    done.set()
    for thread in threads:
        thread.join()
    notes.shelf.save()
    assert errors == []
    assert answers(notes.shelf) == answers(notes.reopened()) == answers(notes.rebuilt())


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_killed_while_saving_leave_a_whole_shelf(notes):
    chance = random.Random(5)
    for _ in range(60):
        change_something(notes, chance)
    notes.shelf.save()
    files = notes.on_disk()

    def keep_saving():
        shelf = notes.reopened()
        while True:
            shelf.update(dict(random.sample(sorted(files.items()), 3)), [])
            shelf.save()

    for _ in range(8):
        savers = [multiprocessing.get_context("fork").Process(target=keep_saving, daemon=True) for _ in range(2)]
        for saver in savers:
            saver.start()
        for saver in savers:
            saver.join(chance.uniform(0.02, 0.08))
            saver.kill()
            saver.join()
        assert [saver.exitcode for saver in savers] == [-9, -9]
        assert answers(notes.reopened()) == answers(notes.shelf)
