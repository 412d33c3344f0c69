"""Moving a project's memories to its new name, by the write road."""

from contextlib import suppress

from gitmem import settings
from gitmem.errors import GitmemError, Unreadable
from gitmem.memory.model import SECRET
from gitmem.state.episodes import Episodes
from gitmem.state.notices import Notices
from gitmem.state.projects import Checkouts
from gitmem.state.prompts import Prompts
from gitmem.state.teams import Memberships
from gitmem.store import checkouts, drafts, hand_edits, writing
from gitmem.store.access import Access, Caller
from gitmem.store.identity import MOVED
from gitmem.store.store_dir import StoreDir


def follow(access: Access) -> None:
    """Make the moves that were found to be certain. Until then, a project reads under both names."""
    own = access.repo  # Looking it up is what finds this project's new name.
    for checkout in Checkouts(access.database).all().values():
        for old in checkout.earlier_names("move"):
            if not (checkout.repo == own and access.excluded):
                # It is gitmem's own doing, whoever happens to be calling.
                caller = Caller(access.caller.env, None, checkout.repo, access.caller.source)
                move(Access(access.runtime, caller), old)


def move(access: Access, old: str) -> int:
    """Bring the memories of repo `old` into the caller's, and return how many. Files that are held back stay."""
    access.require_user("move a project's memories")
    new, database = access.repo, access.database
    subject = f"Move {old} to {new}"
    moved = sum(_move_files(access, place, old, subject) for place in (access.personal, access.store_dir(SECRET)))
    notes: dict[str, bytes | None] = {}
    for path in access.personal.root.glob(f"memories/{old}/.teams/*"):
        key = f"memories/{old}/.teams/{path.name}"
        notes |= {key: None, f"memories/{new}/.teams/{path.name}": access.personal.read(key)}
    # A name that comes from a path may later be another project's, so only a remote's name leads on.
    if "--" in old or access.identity.owners(old):
        notes |= {MOVED.format(new): None, MOVED.format(old): f"{new}\n".encode()}
    elif any(old in repos for _, repos in access.settings.groups):
        groups = {name: [new if repo == old else repo for repo in repos] for name, repos in access.settings.groups}
        settings.store_value(access.home, "groups", groups)
    writing.write_files(access, access.personal, notes, subject)
    with database.transaction():
        for table in (Memberships(database), Episodes(database), Prompts(database)):
            table.rename_repo(old, new)
        for folder, checkout in Checkouts(database).all().items():
            if old in checkout.earlier:
                Checkouts(database).put(folder, checkout.without_earlier(old))
        Notices(database).mark_shown(checkouts.NOTICE_TOPIC.format(old=old, new=new))
    return moved


def separate(access: Access) -> list[str]:
    """Stop reading, or being led to, the memories of other names. Returns those names."""
    access.require_user("change what a project reads")
    repo, table, folder = access.repo, Checkouts(access.database), str(access.project.main_folder)
    if access.caller.repo or not (checkout := table.get(folder)):
        raise GitmemError("There is no project here to separate; run this in its folder.")
    left = checkout.earlier_names("read")
    memberships = Memberships(access.database)
    for team, folders in memberships.joined().items():
        if repo in folders and any(folders.get(old) == folders[repo] for old in left):
            memberships.detach(team, repo)
    for old in checkout.earlier:
        Notices(access.database).mark_shown(checkouts.NOTICE_TOPIC.format(old=old, new=repo))
    checkout = checkout.without_earlier(*checkout.earlier_names("read", "leave"))
    if repo != checkout.name and not checkout.by_path:
        subject = f"Separate {checkout.name} from {repo}"
        writing.write_files(access, access.personal, {MOVED.format(checkout.name): None}, subject)
        checkout, left = checkout._replace(repo=checkout.name, earlier={}), [*left, repo]
    table.put(folder, checkout)
    return left


def _move_files(access: Access, store_dir: StoreDir, old: str, subject: str) -> int:
    moves = []
    for key in dict(store_dir.scan(old)):
        target = key.replace(f"/{old}/", f"/{access.repo}/", 1)
        with suppress(Unreadable):
            if store_dir.stamp(target) or (data := store_dir.read(key)) is None:
                continue
            if store_dir.name == SECRET or hand_edits.adopt(access, store_dir, key):
                draft = drafts.exact(access, store_dir.name, target, data, store_dir.parse(key, data))
                moves.append(draft._replace(gate="passed"))  # The gates have seen these very bytes.
    return len(writing.change(access, moves, subject=subject, announce=False))
