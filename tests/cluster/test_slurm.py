import os

import pytest
from helpers import runs_in, shell
from mlflow import MlflowClient

pytestmark = pytest.mark.cluster
STUDY = "gesturelab run -m study=mad_vs_mmad dataset=sim_wifi split=random seed=0"


def test_eight_slurm_jobs_on_an_empty_server_and_cache_give_the_serial_numbers(project):
    uri = os.environ["CLUSTER_TRACKING_URI"]
    shell(
        f"{STUDY} hydra/launcher=submitit_slurm hydra.launcher.cpus_per_task=1",
        MLFLOW_TRACKING_URI=uri,
    )
    assert len(list(project.glob("build/sweeps/*/.submitit/*/*_result.pkl"))) == 8
    shell(f"rm -r build && {STUDY}")
    client = MlflowClient(uri)
    on_slurm = client.search_runs(
        [client.get_experiment_by_name("mad_vs_mmad").experiment_id], "tags.origin = 'local'"
    )
    slurm, serial = (
        sorted((run.info.run_name, run.info.status, run.data.metrics["macro_f1"]) for run in runs)
        for runs in (on_slurm, runs_in(project, "mad_vs_mmad"))
    )
    assert slurm == serial and len(serial) == 8
    assert "model" in {file.path for file in client.list_artifacts(on_slurm[0].info.run_id)}
