"""Damage to a store's objects. It must stay local, be found, and be mended by adding files.

It is done to other names than the one that the campaign's reader keeps loading.
"""

import re
import shlex

import fsspec

from rlprep.pipelines.store.history import ReleaseHistory
from tests.support.faults.builds import Ending
from tests.support.faults.campaign import DONE, Campaign
from tests.support.faults.reader import Reader
from tests.support.stores import history_of

# A name is damaged again and again, but `verify` reads all of it, so it must not grow long.
_NAMES = 32


def damage_ref_entry(campaign: Campaign) -> None:
    history, _ = _published(campaign)
    newest = max(history.log("latest").sequences())
    before, _ = _damage(campaign, history, f"{history.name}/refs/latest/{newest:08}.json")
    assert campaign.cli("show", history.name, "--store", campaign.store).code == 1
    campaign.upstream.edit()
    ending = _build(campaign, history, "damaged ref")
    assert (ending.status, ending.promoted) == ("published", False)
    _paste(campaign, ending.message)
    _check_mended(campaign, history, before)


def damage_build_record(campaign: Campaign) -> None:
    history, version = _published(campaign)
    key = history.build_key(history.ref("latest").fingerprint)
    before, _ = _damage(campaign, history, key)
    ending = _build(campaign, history, "damaged record")
    assert (ending.status, ending.version) == ("unchanged", version)
    _check_mended(campaign, history, before)


def damage_version(campaign: Campaign) -> None:
    history, version = _published(campaign)
    files = [file.name for file in history.manifest(version).all_files]
    name = campaign.random.choice(("manifest.json", campaign.random.choice(files)))
    before, fault = _damage(campaign, history, f"{history.name}/versions/{version}/{name}")
    _paste(campaign, fault)
    assert _build(campaign, history, "damaged version").version == version
    assert campaign.cli("verify", f"{history.name}@{version}", "--store", campaign.store).code == 0
    _check_mended(campaign, history, before)


def _published(campaign: Campaign) -> tuple[ReleaseHistory, str]:
    history = history_of(campaign.store, f"damaged/name{campaign.random.randrange(_NAMES)}")
    return history, _build(campaign, history, "none").version


def _build(campaign: Campaign, history: ReleaseHistory, harm: str) -> Ending:
    return campaign.run(harm, [campaign.job({"name": history.name})], DONE)[0]


def _damage(campaign: Campaign, history: ReleaseHistory, key: str) -> tuple[set[object], str]:
    """Returns the name's objects as they then are, and what `verify` says of them."""
    data, random = history.objects.read(key), campaign.random
    spoiled = random.choice((b"", data[: random.randrange(len(data) - 2)], random.randbytes(99)))
    with fsspec.open(url := history.objects.url(key), "wb", skip_instance_cache=True) as file:
        file.write(spoiled)
    verified = campaign.cli("verify", history.name, "--store", campaign.store, "--json")
    assert verified.code == 1
    assert url in verified.json["error"]
    assert campaign.cli("list", history.name, "--store", campaign.store).code == 0
    return set(history.objects.walk(history.name)), verified.json["error"]


def _paste(campaign: Campaign, message: str) -> None:
    (command,) = set(re.findall(r"`rlprep ([^`]*)`", message))
    result = campaign.cli(*shlex.split(command))
    assert result.code == 0, result.stderr


def _check_mended(campaign: Campaign, history: ReleaseHistory, before: set[object]) -> None:
    verified = campaign.cli("verify", history.name, "--store", campaign.store)
    assert verified.code == 0, verified.stderr
    assert Reader(campaign.store, history.name).load() == campaign.upstream.edition
    assert before <= set(history.objects.walk(history.name)), "mending changed an object"
