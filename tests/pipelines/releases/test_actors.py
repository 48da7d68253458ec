"""Who made each version, and each move of a ref."""

import getpass
import socket
from pathlib import Path

import rlprep
from rlprep.schemas.manifest import Actor, FlowRun
from tests.support.stores import GSM8K


def test_each_version_and_move_names_its_own_user(operator, monkeypatch, store):
    monkeypatch.setattr(socket, "gethostname", lambda: "desk")
    for user, act in (
        ("ada", lambda: operator.build(6)),
        ("bob", lambda: operator("tag", GSM8K, "first")),
        ("cyd", lambda: operator.build(7)),
        ("dee", lambda: operator("rollback", GSM8K)),
    ):
        monkeypatch.setenv("LOGNAME", user)
        act()
    assert "made by ada on desk\npromoted by dee on desk\n" in operator("show", GSM8K).stdout
    assert [v["made_by"]["user"] for v in operator.json("list", GSM8K)["versions"]] == [
        "cyd",
        "ada",
    ]
    moves = [("rollback", "dee"), ("build", "cyd"), ("build", "ada"), ("tag", "bob")]
    listed = operator.json("list", GSM8K, "--history")["moves"]
    assert [(move["kind"], move["made_by"]["user"]) for move in listed] == moves
    assert "bob on desk" in operator("list", "--history").stdout
    release = rlprep.load(GSM8K, store=store)
    assert release.made_by == Actor(user="ada", host="desk")
    assert [(move.kind, move.made_by.user) for move in release.history()] == moves


def test_a_user_without_a_name_can_build(operator, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid not found"])
    assert operator.build(6)["made_by"]["user"] is None
    assert "made by an unnamed user on " in operator("show", GSM8K).stdout


def test_another_user_restores_a_lost_report(operator, monkeypatch):
    first = operator.build(6)
    Path(first["report"]).unlink()
    monkeypatch.setenv("LOGNAME", "another")
    assert operator.build(6)["made_by"] == first["made_by"]
    assert operator("verify").code == 0


def test_a_flow_run_is_named_with_its_deployment():
    run = FlowRun(id="17", name="acme/quiz", deployment="nightly")
    assert str(Actor(user="ada", host="desk", flow_run=run)) == (
        "the flow run acme/quiz (17) of the deployment nightly, as ada on desk"
    )
