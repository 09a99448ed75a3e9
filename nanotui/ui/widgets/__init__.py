"""Widgets that draw the values they are given. Only visible lines are ever drawn."""
