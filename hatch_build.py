"""Compile the Cython modules, each beside its source, and put them in the wheel."""

import os
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution


class CompileLoops(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sources = sorted(Path("remefs").rglob("*.pyx"))
        with tempfile.TemporaryDirectory() as scratch:
            modules = cythonize(list(map(str, sources)), build_dir=scratch, quiet=True)
            for module in modules:
                module.extra_compile_args = ["-O2", "-ftree-vectorize", "-g0"]
            command = Distribution({"ext_modules": modules, "packages": []}).get_command_obj("build_ext")
            command.inplace, command.build_temp, command.build_lib = True, scratch, scratch
            command.parallel = os.cpu_count()
            command.ensure_finalized()
            command.run()
        suffix = sysconfig.get_config_var("EXT_SUFFIX")
        artifacts = [f"/{source.with_suffix(suffix).as_posix()}" for source in sources]
        build_data.update(pure_python=False, infer_tag=True, artifacts=artifacts)
