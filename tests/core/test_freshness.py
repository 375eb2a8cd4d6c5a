import os
import subprocess
import sys

FILES = {
    "sizes": "STEP = 1\n",
    "inner": "from sizes import STEP\n@kernel\ndef inner(x):\n    return x + STEP\n",
    "middle": "from inner import inner\n@kernel\ndef middle(x):\n    return 10 * inner(x)\n",
    "outer": "from middle import middle\n@kernel\ndef outer(x):\n    return middle(x)\n",
}
CALL = "from outer import outer; print(outer(1), len(outer.stats.cache_hits))"


def test_a_cached_kernel_follows_changes_in_other_files(tmp_path):
    def write(name, text):
        (tmp_path / f"{name}.py").write_text("from approx_lib.core.compile import kernel\n" + text)

    def result_and_cache_hits():
        environment = os.environ | {"NUMBA_DISABLE_JIT": "0"}
        command = [sys.executable, "-B", "-c", CALL]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment)
        return tuple(map(int, printed.split()))

    for name, text in FILES.items():
        write(name, text)
    assert result_and_cache_hits() == (20, 0)
    assert result_and_cache_hits() == (20, 1)
    write("inner", FILES["inner"].replace("+", "-"))
    assert result_and_cache_hits() == (0, 0)
    write("sizes", "STEP = 3\n")
    assert result_and_cache_hits() == (-20, 0)
