"""What `cmake --install` leaves, used from a prefix of its own."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BIN, PAST, run

PROGRAMS = ["edgetop", "edgetop-agent", "edgetop-aggregator"]


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BIN.parent, "--prefix", folder)
    return folder


def subcommands():
    names = re.findall(r"^  ([a-z]+)  ", run("edgetop", "--help").stdout, re.MULTILINE)
    assert {"report", "query"} <= set(names)
    return names


def test_the_programs_run_and_the_units_name_them(prefix):
    for program in PROGRAMS:
        assert output_of(prefix / "bin" / program, "--version") == run(program, "--version").stdout
    for daemon in PROGRAMS[1:]:
        unit = (prefix / f"lib/systemd/system/{daemon}.service").read_text()
        assert f"ExecStart={prefix}/bin/{daemon} " in unit
    report = [
        prefix / "bin/edgetop",
        "report",
        "--format",
        "$msec $host $request_uri",
        "--output",
        "html",
        "-",
    ]
    assert "a.example/page" in output_of(*report, input=f"{PAST}.000 a.example /page\n")


@pytest.mark.parametrize("name", ["aggregator.json", "plan.json"])
def test_the_shipped_configs_are_valid(prefix, name):
    output_of(prefix / "bin/edgetop", "check", prefix / "share/edgetop/config" / name)


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_example_builds_against_the_library_and_reaches_a_board(prefix, fleet, tool):
    folder = shutil.copytree(prefix / "share/doc/edgetop/example", fleet.folder / "example")
    library = next(prefix.rglob("libedgetop.so"))
    env = os.environ | {
        "PKG_CONFIG_PATH": f"{library.parent}/pkgconfig",
        "LD_LIBRARY_PATH": str(library.parent),
    }
    build = {
        "pkg-config": "cc -std=c99 -Wall -Wextra -Werror example.c"
        " $(pkg-config --cflags --libs edgetop) -o example",
        "cmake": f"cmake -G Ninja -DCMAKE_PREFIX_PATH={prefix} . && ninja",
    }
    output_of("sh", "-c", build[tool], cwd=folder, env=env)
    assert len((folder / "example.c").read_text().splitlines()) < 40

    metrics = [{"name": "by_region", "key": ["url", "$region"], "value": "bytes"}]
    aggregator = fleet.aggregator(plan={"watermark": "1s", "refresh": "1s", "metrics": metrics})
    fleet.agent("edge", [aggregator], inputs=[{"ring": folder / "ring", "size": "1MiB"}])
    output_of(folder / "example", folder / "ring", "A.example", "/a?b", env=env)
    aggregator.expect_board([("a.example/a | eu", 512)], metric="by_region", from_="-10m", to="now")


def test_the_library_needs_only_libc_and_exports_only_its_interface(prefix):
    library = next(prefix.rglob("libedgetop.so"))
    assert re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", library)) == ["libc.so.6"]
    exported = re.findall(r" T (\w+)", output_of("nm", "--dynamic", "--defined-only", library))
    assert sorted(exported) == ["edgetop_close", "edgetop_open", "edgetop_record", "edgetop_recover"]


def test_the_man_pages_have_every_option(prefix):
    calls = [[program] for program in PROGRAMS] + [["edgetop", name] for name in subcommands()]
    for call in calls:
        page = next(prefix.glob(f"share/man/man[18]/{call[0]}.?")).read_text().replace("\\-", "-")
        assert f".SS {call[1]}" in page if call[1:] else ".SH OPTIONS" in page
        options = set(re.findall(r"--[a-z][a-z-]*", run(*call, "--help").stdout))
        assert options - set(re.findall(r"--[a-z][a-z-]*", page)) == set(), call


def test_bash_completes_commands_options_and_values(prefix):
    def complete(*words):
        script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                    _edgetop "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        completion = prefix / "share/bash-completion/completions" / words[0]
        return output_of("bash", "-c", script, completion, prefix / "bin" / words[0], *words[1:]).split()

    assert complete("edgetop", "") == subcommands()
    assert complete("edgetop", "report", "--thr") == ["--threads"]
    assert complete("edgetop", "report", "--output", "h") == ["html"]
    assert complete("edgetop", "query", "--output", "h") == []
    assert complete("edgetop-agent", "--con") == ["--config"]
