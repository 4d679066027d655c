"""The keys from which every seed and signature is derived."""
