"""BEAT: finding a backdoor's trigger by what it does to a refusal."""
