headroom_benchmark(policy_bench USES policy)
