"""Simulated microphones."""
