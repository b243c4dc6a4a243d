"""Runs through a real LiteLLM proxy, in front of the simulated model.

Install `litellm[proxy]` in an environment of its own, and put its `litellm` on the PATH.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import count

import httpx
import pytest

from tests.support.project import Project
from tests.support.server import Answer
from tests.support.simulated import SimulatedModel

pytestmark = pytest.mark.skipif(not shutil.which("litellm"), reason="LiteLLM is not installed")

KEY = "sk-synthetic-0123456789abcdef0123456789"
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("litellm")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with SimulatedModel() as vendor:
        vendor.intercept = only_chat
        route = {"model": "openai/gpt-4o-mini", "api_base": vendor.base_url, "api_key": "dummy"}
        budget = {"max_budget": 0.002, "budget_duration": "1d"}
        config = {
            "model_list": [
                {"model_name": "plain", "litellm_params": route},
                {"model_name": "budgeted", "litellm_params": route | budget},
            ],
            "router_settings": {"num_retries": 0},
            "general_settings": {"master_key": KEY},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        command = f"litellm --config config.yaml --host 127.0.0.1 --port {port} --telemetry False"
        with subprocess.Popen(command.split(), cwd=folder, env=os.environ | OFFLINE) as process:
            try:
                vendor.proxy_url = f"http://127.0.0.1:{port}"
                wait_for(vendor.proxy_url, process)
                yield vendor
            finally:
                process.terminate()


def only_chat(call):
    return None if call.method == "POST" else Answer({"data": []})


def wait_for(url, process):
    for _ in range(240):
        assert process.poll() is None
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/health/liveliness", trust_env=False)
        time.sleep(0.5)
    pytest.fail("the proxy did not start")


@pytest.fixture
def project(proxy, tmp_path, monkeypatch):
    monkeypatch.setenv("PROXY_KEY", KEY)
    monkeypatch.setattr(proxy, "traits", proxy.traits)
    monkeypatch.setattr(proxy, "intercept", only_chat)
    settings = {"name": "plain", "api_key_env": "PROXY_KEY"}
    return Project(tmp_path, f"{proxy.proxy_url}/v1", model=settings)


def test_rate_limits_are_waited_out_and_the_stated_cost_is_the_spend(project, proxy):
    limited, calls = Answer({"error": {"code": "rate_limit_exceeded"}}, 429), count(1)
    proxy.intercept = lambda call: only_chat(call) or (None if next(calls) % 12 else limited)
    project.record()
    project.prompt("Be kind.")
    run = project.check()
    assert (run.code, run.report["verdict"]) == (0, "pass")
    assert 0 < run.report["spend"]["usd"] < 0.1


def test_an_overflow_is_an_overflow(project, proxy):
    proxy.change(window=4_000)
    project.record()
    project.prompt("Be kind. " * 600)
    run = project.check()
    assert run.code == 1
    assert "Overflows" in run.output


def test_a_spent_budget_stops_the_run(project):
    project.record()
    project.settings["model"]["name"] = "budgeted"
    project.save()
    for run in (project.check(), project.run("baseline")):
        assert run.code == 3
        assert "raise its spending limit" in run.output
