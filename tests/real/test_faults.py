"""The fault campaign in short. `make faults` runs it in full."""

import os
import random
import sys
import traceback
from datetime import timedelta

import pytest

from tests.support.faults import commands, damage, harms
from tests.support.faults.builds import forking_builds
from tests.support.faults.campaign import Campaign
from tests.support.faults.disk import small_disk
from tests.support.faults.editions import Upstream
from tests.support.faults.reader import Reader
from tests.support.hub import serve_hub
from tests.support.proxy import serve_proxy
from tests.support.stores import whole_versions

SEED = int(os.environ.get("FAULT_SEED", "0"))
SCALE = int(os.environ.get("FAULT_SCALE", "0"))
RACES = [harms.race_for_latest, harms.race_for_one_version]
DAMAGE = [damage.damage_ref_entry, damage.damage_build_record, damage.damage_version]
COMMANDS = [commands.harm_export, commands.harm_profile]
INPUTS = [harms.edit_in_place, harms.limit_rate, harms.shorten_listing, harms.cut_download]


@pytest.fixture(scope="module")
def shared(minio, prefect_server, tmp_path_factory):
    with (
        serve_hub(tmp_path_factory.mktemp("hub")) as hub,
        forking_builds(hub.env | minio.env | prefect_server.env) as builds,
    ):
        yield hub, Upstream(hub.root), builds


@pytest.fixture
def endure(shared, cli, tmp_path, monkeypatch):
    def run(store, short, whole, **means):
        reader, seeded = Reader(store), random.Random(SEED)
        campaign = Campaign(store, tmp_path, *shared, reader, seeded, cli, **means)
        rounds, failures = whole * SCALE or short, []
        campaign.begin()
        with reader.reading():
            for number, harm in enumerate(seeded.sample(rounds, len(rounds)), start=1):
                outcome = "held"
                try:
                    campaign.play(harm)
                except Exception:  # One failure must not cost the rest of a run that takes hours.
                    failures.append(outcome := traceback.format_exc())
                print(f"{number} of {len(rounds)}, {harm.__name__}: {outcome}", file=sys.__stderr__)
        assert not failures, "\n".join(failures)
        campaign.end()

        monkeypatch.setattr("rlprep.pipelines.releases.gc.COLLECTABLE", timedelta(seconds=-60))
        cleared = cli("gc", "--store", store, "--delete", "--json").json
        assert cleared["warnings"] == []
        assert cli("verify", "--store", store).code == 0
        versions = whole_versions(store)
        for version in versions:
            reader.load(version)
        assert reader.loads
        assert campaign.flows

        print(f"\n{store}, seed {SEED}: {campaign.harmed} runs harmed, {campaign.flows} flows")
        for (harm, status), runs in sorted(campaign.tally.items()):
            print(f"  {harm:<24}{status:<11}{runs:>4}")
        print(f"  {campaign.spoiled_requests} requests spoiled, {reader.loads} loads of `latest`")
        print(f"  {len(versions)} whole versions, {len(cleared['files'])} leftovers cleared")

    return run


def test_a_folder_shows_only_whole_versions_whatever_befalls_its_builds(endure, tmp_path):
    often = [harms.kill, harms.kill, harms.fill_disk, harms.edit_upstream]
    short = often + DAMAGE[:2] + COMMANDS + INPUTS + RACES[:1]
    whole = (often * 4 + DAMAGE + COMMANDS * 2 + INPUTS + RACES) * 4
    with small_disk(tmp_path / "disk", megabytes=64 * max(SCALE, 1)) as disk:
        endure(str(disk.folder / "store"), short, whole, disk=disk)
        print(f"  the full disk was {'a tmpfs' if disk.is_tmpfs else 'a limit on file size'}")


def test_a_bucket_shows_only_whole_versions_whatever_befalls_its_builds(endure, minio, use):
    use(minio.env)
    often = [harms.kill] * 2 + [harms.spoil_requests] * 3
    short = [*often, harms.throttle, *RACES[:1]]
    whole = (often * 4 + [harms.throttle] * 2 + DAMAGE + COMMANDS + RACES) * 2
    with serve_proxy(minio.port) as proxy:
        endure(minio.bucket(), short, whole, proxy=proxy)
