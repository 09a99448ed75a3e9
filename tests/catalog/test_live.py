import asyncio
import shutil
import subprocess
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from nanotui.catalog.live import LiveCatalog
from tests.claude import Claude
from tests.support import append, jsonl
from tests.terminal import NANOTUI, Terminal

# The limit is that of a user namespace of its own, so the machine's is left alone.
WITHOUT_INOTIFY = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"', "-"]


@asynccontextmanager
async def watching(root):
    catalog = LiveCatalog([root])
    task = asyncio.create_task(catalog.run(lambda: None, lambda paths: None))

    async def shows(**wanted):
        async with asyncio.timeout(40):
            while not catalog.scanned or wanted != {
                listing.summary.facts.session_id: listing.verdict.status for listing in catalog.listings
            }:
                await asyncio.sleep(0.02)

    yield shows
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_a_folder_may_appear_go_and_come_back(home):
    async with watching(home / ".claude") as shows:
        await shows()
        Claude("first").prompt("Go").reply("Done").write(home)
        await shows(first="done")
        shutil.rmtree(home / ".claude")
        await shows()
        Claude("second").prompt("Go").model_error().write(home)
        await shows(second="failed")


async def test_files_made_at_once_in_new_folders_are_all_found(home):
    async with watching(home) as shows:
        await shows()
        for number in range(50):
            Claude(f"s{number}").prompt("Go").reply("Done").write(home / f"a{number}/b")
        await shows(**{f"s{number}": "done" for number in range(50)})


async def test_growth_is_life_and_truncation_is_noticed(home):
    claude = Claude("one").prompt("Go").reply("Done").prompt("More")
    path = claude.write(home)
    async with watching(home) as shows:
        await shows(one="unfinished")
        append(path, jsonl(claude.call("c1", command="sleep 9").records[-1:]))
        await shows(one="running")
        path.write_bytes(jsonl(claude.records[:2]))
        await shows(one="done")


async def test_a_killed_session_that_is_copied_in_is_not_running(home):
    async with watching(home) as shows:
        await shows()
        Claude("old").prompt("Go").write(home)
        Claude("new", start=datetime.now(UTC)).prompt("Go").write(home)
        await shows(old="unfinished", new="running")


def test_tailing_goes_on_at_the_inotify_limit(home):
    if not shutil.which("unshare") or subprocess.run([*WITHOUT_INOTIFY, "true"], capture_output=True).returncode:
        pytest.skip("it needs user namespaces")
    claude = Claude().prompt("Go")
    path = claude.write(home)
    with Terminal("watch", home, command=[*WITHOUT_INOTIFY, *NANOTUI], size=(160, 50)) as terminal:
        terminal.sees("polling")
        append(path, jsonl(claude.reply("Still seen").records[-1:]))
        terminal.sees("Still seen")
        Claude("other").prompt("A newcomer").write(home)
        terminal.sees("A newcomer")
