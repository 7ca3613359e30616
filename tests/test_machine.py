"""Limits are read from made-up copies of /proc and /sys."""

import os

import pytest

from sparsewords._core import work

V2 = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "36 27 0:32 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755\n"
    "37 36 0:33 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "38 36 0:34 {0} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "40 36 0:36 {0} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
    "46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
)
V1_GROUPS = "4:memory:{0}\n3:cpuset:/other\n1:cpu,cpuacct:{0}\n0::/\n"


def v2(group, quota="max", memory="max"):
    return {f"{group}/cpu.max": f"{quota} 100000\n", f"{group}/memory.max": f"{memory}\n"}


def v1(group, quota=-1, memory=9223372036854771712):
    return {
        f"cpu,cpuacct/{group}/cpu.cfs_quota_us": f"{quota}\n",
        f"cpu,cpuacct/{group}/cpu.cfs_period_us": "100000\n",
        f"memory/{group}/memory.limit_in_bytes": f"{memory}\n",
    }


@pytest.fixture
def pretend(write, tmp_path, monkeypatch):
    monkeypatch.setattr(work, "_ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)

    def lay_out(mounts, groups, files):
        write("proc/self/mountinfo", mounts)
        write("proc/self/cgroup", groups)
        for name, content in files.items():
            write(f"sys/fs/cgroup/{name}", content)

    return lay_out


@pytest.mark.parametrize(
    ("mounts", "groups", "files"),
    [
        pytest.param(V2, "0::/\n", v2(".", 250000, 5000), id="v2 container"),
        pytest.param(V2, "0::/job/step\n", v2("job") | v2("job/step", 250000, 5000), id="v2 own group"),
        pytest.param(V2, "0::/job/step\n", v2("job", 250000, 5000) | v2("job/step", 800000, 9000), id="v2 parent"),
        pytest.param(V2, "0::/a:b\n", v2("a:b", 250000, 5000) | v2("other", 100000, 10), id="v2 beside another"),
        pytest.param(
            V1.format("/"),
            V1_GROUPS.format("/job/step"),
            v1(".") | v1("job", 250000, 5000) | v1("job/step") | v1("other", 100000, 10),
            id="v1 parent",
        ),
        pytest.param(V1.format("/docker/c"), V1_GROUPS.format("/docker/c"), v1(".", 250000, 5000), id="v1 container"),
        pytest.param(
            V1.format("/docker/c"),
            V1_GROUPS.format("/docker/c/job"),
            v1(".", 800000, 9000) | v1("job", 250000, 5000),
            id="v1 group in a container",
        ),
    ],
)
def test_the_tightest_limit_of_the_enclosing_groups_holds(pretend, mounts, groups, files):
    pretend(mounts, groups, files)
    assert work.cores() == 3
    assert work.memory_limit() == 5000


@pytest.mark.parametrize(
    ("mounts", "groups", "files"),
    [(V2, "0::/job\n", v2("job")), (V1.format("/"), V1_GROUPS.format("/job"), v1("job")), ("", "", {})],
    ids=["v2", "v1", "no groups"],
)
def test_without_a_limit_the_whole_machine_counts(pretend, mounts, groups, files):
    pretend(mounts, groups, files)
    assert work.cores() == 64
    assert work.memory_limit() == os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
