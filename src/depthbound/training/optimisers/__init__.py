"""Descent methods. They see a value and a gradient, and no net."""
