"""Ships and Sahara: the attention heads on which a refusal depends."""
