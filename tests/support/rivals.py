"""Small programs around tests/programs/rivals.h, for the tests of `c2c fix`."""
import json
import os
import shlex
import subprocess
import textwrap
from pathlib import Path

import pytest
from harness import ROOT, c2c

needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2,
                                    reason="contention needs two CPUs")

TOGETHER, APART = "score 100\n", "score 400\n"
BY_SCORE = ["--metric", "score ([0-9]+)", "--more-is-better"]
FLAGS = f"-O2 -g -pthread -D_GNU_SOURCE -Wall -Wextra -Werror -I{ROOT}/tests/programs"

RUST_RACE = """
fn race(step: &(dyn Fn(usize) -> usize + Sync)) {
    let keep_stepping = |who| {
        let start = std::time::Instant::now();
        while std::env::var("C2C_PRELOAD_CHANNEL").is_ok() && start.elapsed().as_millis() < 500 {
            (0..10000).for_each(|_| {
                step(who);
            });
        }
        step(who) / 64
    };
    let apart = std::thread::scope(|scope| {
        let other = scope.spawn(|| keep_stepping(1));
        keep_stepping(0) != other.join().unwrap()
    });
    println!("score {}", if apart { 400 } else { 100 });
}

fn bump(counter: &AtomicU32) -> usize {
    counter.fetch_add(1, Ordering::Relaxed);
    counter as *const _ as usize
}
"""


def c_text(declarations, step, setup="", finish=""):
    body = "".join(f"\t{line}\n" for line in (setup, "race(step);", finish, "return 0;") if line)
    return (f'#include "rivals.h"\n\n{textwrap.dedent(declarations).strip()}\n\n'
            f"static void *step(int who)\n{{\n\treturn {step};\n}}\n\n"
            f"int main(void)\n{{\n{body}}}\n")


def rust_text(code):
    return ("use std::sync::atomic::{AtomicU32, Ordering};\n\n"
            f"{textwrap.dedent(code).strip()}\n{RUST_RACE}")


PAIR = "struct pair {\n\tlong left;\n\tlong right;\n};\n"
ON_ONE_LINE = "__attribute__((aligned(16)))"
PAIR_STEP = "bump(who ? &pair.right : &pair.left)"
PAIR_PROGRAM = c_text(f"{PAIR}\nstruct pair pair {ON_ONE_LINE};", PAIR_STEP)


def build_line(name, compiler=None):
    if name.endswith(".rs"):
        return f"rustc --edition 2021 -O -g -D warnings -o app {shlex.quote(name)}"
    compiler = compiler or ("gcc -std=gnu11" if name.endswith(".c") else "g++ -std=c++17")
    return f"{compiler} {FLAGS} -o app {shlex.quote(name)}"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def shell(line, **options):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, **options).stdout


def score():
    return shell("./app", text=True)


def fix(*words, **options):
    return json.loads(c2c("fix", "--json", *words, **options).stdout)


def snapshot(folder="."):
    """Every file's bytes and time, apart from c2c's cache."""
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*")
            if path.is_file() and ".cache" not in path.parts}
