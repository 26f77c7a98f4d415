"""Power and cost by sample size, from simulating the study under the test that it will use."""
