"""The mathematics of the course, in the order of the proof.

    samples      observations z, samples S, and neighbors S'
    losses       ℓ(w, z), each with its prox
    constraints  the sets C
    samplers     the indices I_t
    schedules    the step sizes η_t
    updates      `prox_step` and `subgradient_step`
    training     the SGD loop
    coupling     two runs on the same indices
    bounds       the stability bound 2L²Ση_t/n and its variants
    tails        tail bounds and the Gaussian mechanism
    estimates    means and their confidence intervals

A first reading can skip `arrays`, which defines two type aliases, and the subpackages:

    experiments  `simulate_runs`, `enumerate_runs`, `train_many` and their results
    inputs       argument validation
    numerics     root finding, vectorization and overflow handling
    user_code    validation and execution of user-defined losses and updates
"""
