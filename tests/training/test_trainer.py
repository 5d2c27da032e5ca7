import logging
import os
import signal
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback

from fairfront.errors import FairfrontError, InputError
from fairfront.training.trainer import choose_device

LIGHTNING = "pytorch_lightning.callbacks"


class Hook(Callback):
    def __init__(self, action):
        self.action = action

    def on_train_batch_end(self, trainer, module, *_):
        self.action(trainer, module)


def test_a_users_callback_sees_the_gnn_the_schedule_and_every_step(search):
    seen = []
    hook = Hook(lambda trainer, module: seen.append((module.module, trainer.optimizers[0].param_groups[0]["lr"])))
    made = search(steps=20, **{"trainer.callbacks": [hook]})
    made.go()
    assert [module for module, _ in seen] == [made.training.network.module] * 30
    assert [rate for _, rate in seen[10:]] == pytest.approx([0.003 * min(1, (19 - i) / 18) for i in range(20)])


def test_early_stopping_and_checkpoints_follow_logged_measures(search):
    callbacks = {
        "stop": {"_target_": f"{LIGHTNING}.EarlyStopping", "monitor": "validation/efpr", "min_delta": 1, "patience": 2},
        "save": {"_target_": f"{LIGHTNING}.ModelCheckpoint", "monitor": "loss/validation/efpr", "dirpath": "kept"},
    }
    made = search(steps=50, **{"trainer.callbacks": callbacks, "trainer.log_every": 2})
    summary = made.go()
    assert (summary.warm_start["steps"], summary.steps) == (10, 6)
    assert made.go().steps == 6
    made.training.network.module.load_state_dict(
        torch.load(min(Path("kept").iterdir()), weights_only=True)["state_dict"]
    )


def test_exact_steps_count_and_lightnings_options_pass_through(search, caplog):
    keys = {"trainer.max_steps": 2, "trainer.profiler": "simple", "trainer.enable_checkpointing": True}
    logging.getLogger("pytorch_lightning").addHandler(caplog.handler)
    made = search(strategy="predictor_corrector", steps=9, **keys, **{"strategy.solver": "scipy"})
    assert made.go().steps == 2
    logging.getLogger("pytorch_lightning").removeHandler(caplog.handler)
    assert "training_step" in caplog.text
    assert "GPU available" not in caplog.text
    assert torch.load(next(made.folder.path.glob("lightning/**/*.ckpt")), weights_only=True)["global_step"] == 2


def test_clipping_and_mixed_precision(search):
    made = search(**{"trainer.gradient_clip_val": 1e-3, "strategy.optimizer": "sgd", "strategy.learning_rate": 1.0})
    start = made.training.network.initial
    assert 0 < (made.training.fit(start, made.strategy, 3) - start).norm() <= 3e-3
    full, mixed = (search(**{"trainer.precision": p}).go().models[0].validation["auroc"] for p in (32, "bf16-mixed"))
    assert mixed == pytest.approx(full, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"max_step": 3}, "trainer.max_steps"),
        ({"max_steps": -5}, "max_steps"),
        ({"devices": 0}, "trainer.devices"),
        ({"num_nodes": 2}, "trainer.num_nodes"),
        ({"callbacks": [{"_target_": "nowhere.Nothing"}]}, "trainer.callbacks cannot be built"),
        ({"callbacks": ["EarlyStopping"]}, "needs a _target_"),
        ({"callbacks": [{"_target_": f"{LIGHTNING}.EarlyStopping", "monitor": "val_loss"}]}, "validation/recall"),
    ],
)
def test_bad_trainer_keys_are_refused_before_training(search, keys, message):
    with pytest.raises(InputError, match=message):
        search(**{f"trainer.{key}": value for key, value in keys.items()})


@pytest.mark.parametrize(
    ("method", "strategy", "keys"),
    [
        ("stochastic", "mgd", {"strategy.solver": "scipy", "batch_size": 301}),
        ("adversarial", None, {"batch_size": None}),
        ("predictor_corrector", None, {"strategy.solver": "scipy", "strategy.curvature": "hessian", "batch_size": 301}),
    ],
)
def test_two_processes_give_the_weights_of_one(search, monkeypatch, method, strategy, keys):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    keys = keys | {"strategy.optimizer": "sgd", "strategy.learning_rate": 0.05, "strategy.damping": 1.0}
    keys = {key: value for key, value in keys.items() if key != "strategy.damping" or method == "predictor_corrector"}
    one, two = (search("search", method=method, strategy=strategy, **keys, **{"trainer.devices": n}) for n in (1, 2))
    start = one.training.warm_start(20).expand(2, -1)
    two.training.launcher.callbacks = [Hook(lambda trainer, _: Path(f"rank{trainer.global_rank}").touch())]
    (first, trail), (second, other) = (made.training.trace(start, made.strategy, 3, trail=True) for made in (one, two))
    assert (first - start).abs().max() > 1e-3
    torch.testing.assert_close([second, *other], [first, *trail], atol=2e-5, rtol=0)
    assert {path.name for path in Path().glob("rank*")} == {"rank0", "rank1"}
    assert two.training.meter.steps == 3
    assert "MASTER_PORT" not in os.environ


def test_a_failure_in_a_process_is_reported_plainly(search, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    made = search(**{"trainer.devices": 2})
    with pytest.raises(FairfrontError, match=r"^The gradient of \w+ is not finite"):
        made.training.fit(made.training.network.initial * torch.nan, made.strategy, 2)


def test_the_processs_own_sigterm_handler_stays_in_force(search):
    """submitit ignores SIGTERM, and waits for the signal on which it requeues the job."""
    received = []
    usual = signal.signal(signal.SIGTERM, lambda *_: received.append(1))
    try:
        hook = Hook(lambda *_: signal.raise_signal(signal.SIGTERM))
        assert search(warm_start=0, **{"trainer.callbacks": [hook]}).go().steps == 3
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert len(received) == 3


def test_ctrl_c_is_a_keyboard_interrupt_and_works_again(search):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            search(**{"trainer.callbacks": [Hook(lambda *_: signal.raise_signal(signal.SIGINT))]}).go()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)


def test_slurms_variables_and_stray_checkpoints_change_nothing(search, monkeypatch):
    expected = search().go().models
    for name, value in {"NTASKS": "4", "JOB_NAME": "job", "PROCID": "2", "LOCALID": "2", "JOB_ID": "7"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    Path("hpc_ckpt_1.ckpt").write_text("another program's")
    assert search().go().models == expected


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a card that cannot run")
def test_a_card_that_cannot_run_is_not_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto").type == choose_device("gpu", remote=True).type == "cpu"
    with pytest.raises(InputError, match="Use auto or cpu"):
        choose_device("gpu")
