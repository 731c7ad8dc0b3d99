"""The built-in functions that every statement may call."""

#: The function names of each module, so that a statement imports only the modules that it calls. Importing
#: all of them would slow start-up noticeably. "*" stands for every name that is not listed.
FUNCTION_INDEX = {
    "arithmetic": "*",
    "average": "gain gain_occupancy optimal_gain gain_optimal_policy policy_gain policy_bias",
    "averagers": "fit derived_model backup_after_fit_converges fit_after_backup_converges",
    "backups": "q_values backup policy_backup greedy_actions greedy_policy finite_horizon_value "
    "finite_horizon_policy finite_horizon_policy_value",
    "chains": "recurrent_classes irreducible period stationary cesaro_limit",
    "discounted": "optimal_value optimal_policy optimal_q_values policy_value policy_q_values "
    "state_occupancy occupancy",
    "games": "game_value matrix_game",
    "laplace": "laplace_tail",
    "laplace_regions": "laplace_mass",
    "linear_algebra": "transpose trace identity diag diagonal outer kron characteristic_polynomial det rank "
    "null_space solve inverse pseudo_inverse is_symmetric inertia is_psd is_pd",
    "lists": "len range zip enumerate concat replace reversed sorted distinct subsets permutations product "
    "sequences",
    "models": "mdp under_policy chain chain_rewards end_components end_component_actions communicating",
    "optimisation": "lp_max lp_min lp_argmax lp_argmin l1_ball_max l1_ball_min",
    "probability": "count_vectors count_tables samples sum_law variance quantile total_variation "
    "hellinger_squared kl_divergence chi_squared entropy",
    "shortest_paths": "ssp q_values backup layers all_proper proper policy_cost growth unique_fixed_point "
    "fixed_point value_iteration_converges value_iteration_tends_to",
    "spectra": "eigenvalues singular_values norm matrix_power",
    "structure": "states actions policies",
    "targets": "reach_probability reach_policy total_reward total_reward_policy travel_time travel_policy "
    "policy_travel_time travel_times diameter return_diameter",
    "temporal": "absorbing scaled_rewards indicator_rewards bounded_reach_probability step_probability "
    "cumulative_reward",
    "unichain": "unichain",
}
