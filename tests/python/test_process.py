"""Signals, forks and interpreter exit. Each test runs a Python process, which must end with 0 and print no error."""

import subprocess
import sys
import textwrap

START = """
import os, signal, threading, time
import numpy as np, lamina
stack = lamina.Stack(np.full((32, 32, 32), 100, np.int16))
slow = lamina.Scene(mode="cinematic", size=(512, 512), cinematic={"samples": 65536},
                    transfer_function={"opacity": [(0, 0.1)]})
quick = slow.replace(mode="composite", size=(8, 8))

def watch(name):
    "Returns an event that is set when Python has gathered the arguments of this C function and calls it."
    called, function = threading.Event(), getattr(lamina._native.library, name)
    setattr(lamina._native.library, name, lambda *arguments: called.set() or function(*arguments))
    return called

def interrupt_during(called):
    called.wait()
    # The tests also pass if the signal comes before the C function begins. The pause makes that rare.
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
"""


def output_of(program):
    done = subprocess.run([sys.executable, "-B", "-c", START + textwrap.dedent(program)], capture_output=True,
                          text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_another_thread_runs_during_a_render_and_ctrl_c_ends_it():
    assert output_of("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        lamina.render(stack, quick)
        threading.Thread(target=interrupt_during, args=[watch("lamina_render")]).start()
        try:
            lamina.render(stack, slow)
        except KeyboardInterrupt:
            print("interrupted", lamina.render(stack, quick).report().cast_ms > 0)
    """) == ["interrupted", "True"]


def test_a_handler_that_raises_nothing_leaves_the_work_to_be_done():
    assert output_of("""
        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
        timer.start()
        frame = lamina.Renderer("cpu").render(stack, slow, size=(64, 64), cinematic={"samples": 64})
        timer.join()
        print(np.asarray(frame).shape[0])
    """) == ["noted", "64"]


def test_closing_an_object_that_another_thread_uses_harms_nothing():
    assert output_of("""
        renderer, frames = lamina.Renderer("cpu"), []
        scene = slow.replace(size=(64, 64), cinematic={"samples": 64})
        expected = np.asarray(renderer.render(stack, scene))
        thread = threading.Thread(target=lambda: frames.append(renderer.render(stack, scene)))
        rendering = watch("lamina_render")
        thread.start()
        rendering.wait()
        stack.close(), renderer.close()
        thread.join()
        print((np.asarray(frames[0]) == expected).all())
    """) == ["True"]


def test_a_forked_child_draws_on_the_cpu_and_both_end_with_objects_alive():
    assert output_of("""
        frame = lamina.render(stack, quick)
        capsule = frame.__dlpack__()
        import warnings
        warnings.filterwarnings("ignore", ".*use of fork")  # Python 3.12 says that of any process with threads
        if os.fork() == 0:
            print(lamina.render(stack, quick).report().backend, flush=True)
        else:
            print(os.wait()[1])
    """) == ["cpu", "0"]


def test_the_interpreter_ends_while_a_daemon_thread_draws():
    assert output_of("""
        renderer, rendering = lamina.Renderer("cpu"), watch("lamina_render")
        threading.Thread(target=renderer.render, args=(stack, slow), daemon=True).start()
        rendering.wait()
        time.sleep(0.3)
        print("ending")
    """) == ["ending"]


def test_ctrl_c_while_an_edit_waits_leaves_the_stack_free():
    assert output_of("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        held = threading.Event()
        def hold():
            with stack.edit():
                editing = watch("lamina_stack_edit")
                held.set()
                interrupt_during(editing)
                time.sleep(0.1)
        threading.Thread(target=hold).start()
        held.wait()
        try:
            stack.edit()
        except KeyboardInterrupt as error:
            kept = error.__traceback__  # as a notebook does
            print("interrupted")
        print(np.asarray(lamina.render(stack, quick)).shape[0])
    """) == ["interrupted", "8"]
