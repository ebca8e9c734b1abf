"""Figures. Each function draws tables that another module computed."""
