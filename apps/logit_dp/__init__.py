"""Logit-DP: private training with a contrastive loss."""
