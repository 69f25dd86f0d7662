"""Builds the image: through a Docker engine where one answers, and through buildah otherwise."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import docker
from docker.errors import DockerException

SOURCE = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tag", default="ablage:0.1.0", help="the image's name (default: %(default)s)")
    parser.add_argument("--base", help="a Debian image to build on, in place of the Dockerfile's")
    parser.add_argument("--languages", help="the OCR languages to install, such as deu+eng+fra (default: deu+eng)")
    options = parser.parse_args()
    languages = (options.languages or "").replace("+", " ").replace("_", "-")
    arguments = {name: value for name, value in {"BASE": options.base, "LANGUAGES": languages}.items() if value}

    try:
        engine = docker.from_env()
    except DockerException as error:
        if not shutil.which("buildah"):
            sys.exit(f"No Docker engine answers ({error}). Start one, or run: apt-get install buildah")
        with_buildah(options.tag, arguments)
    else:
        with_docker(engine, options.tag, arguments)
    print(f"Built {options.tag}")


def with_docker(engine: docker.DockerClient, tag: str, arguments: dict[str, str]) -> None:
    for step in engine.api.build(path=str(SOURCE), tag=tag, buildargs=arguments, forcerm=True, decode=True):
        # The engine reports a failed step within a successful answer.
        if "error" in step:
            sys.exit(f"The build failed: {step['error']}")
        print(step.get("stream", ""), end="", flush=True)


def with_buildah(tag: str, arguments: dict[str, str]) -> None:
    # chroot isolation needs no container runtime, so it also works inside a container.
    command = ["buildah", "build", "--isolation=chroot", f"--tag={tag}"]
    if subprocess.run(
        [*command, *(f"--build-arg={name}={value}" for name, value in arguments.items()), SOURCE]
    ).returncode:
        sys.exit("The build failed, for the reason above.")


if __name__ == "__main__":
    main()
