"""MMD-critic (Kim, Khanna and Koyejo, 2016): prototypes, and criticisms of what they miss."""

from model.mmd_critic.estimator import MMDCritic

__all__ = ["MMDCritic"]
