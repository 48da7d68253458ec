"""The fault campaign in short. `make faults` runs it in full."""

import os
import random
from datetime import timedelta

import pytest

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
RACES = [Campaign.race_for_latest, Campaign.race_for_one_version]


@pytest.fixture(scope="module")
def shared(minio, prefect_server, tmp_path_factory):
    with (
        serve_hub(tmp_path_factory.mktemp("hub")) as hub,
        forking_builds(hub.env | minio.env | prefect_server.env) as builds,
    ):
        yield Upstream(hub.root), builds


@pytest.fixture
def endure(shared, cli, tmp_path, monkeypatch):
    def run(store, harms, cycles, **means):
        reader, seeded = Reader(store), random.Random(SEED)
        campaign = Campaign(store, tmp_path, *shared, reader, seeded, **means)
        rounds = (harms * 4 + RACES) * cycles * SCALE or harms + RACES[:1]
        campaign.begin()
        with reader.reading():
            for harm in seeded.sample(rounds, len(rounds)):
                campaign.play(harm)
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

        print(f"\n{store}, seed {SEED}: {campaign.harmed} builds harmed, {campaign.flows} as flows")
        for (harm, status), builds in sorted(campaign.tally.items()):
            print(f"  {harm:<15}{status:<11}{builds:>4}")
        print(f"  {campaign.spoiled_requests} requests spoiled, {reader.loads} loads of `latest`")
        print(f"  {len(versions)} whole versions, {len(cleared['files'])} leftovers cleared")

    return run


def test_a_folder_shows_only_whole_versions_whatever_befalls_its_builds(endure, tmp_path):
    harms = [Campaign.kill, Campaign.kill, Campaign.fill_disk, Campaign.edit_meanwhile]
    with small_disk(tmp_path / "disk") as disk:
        endure(str(disk.folder / "store"), harms, cycles=4, disk=disk)
        print(f"  the full disk was {'a tmpfs' if disk.is_tmpfs else 'a limit on file size'}")


def test_a_bucket_shows_only_whole_versions_whatever_befalls_its_builds(endure, minio, use):
    use(minio.env)
    harms = [Campaign.kill] * 2 + [Campaign.spoil_requests] * 3
    with serve_proxy(minio.port) as proxy:
        endure(minio.bucket(), harms, cycles=2, proxy=proxy)
