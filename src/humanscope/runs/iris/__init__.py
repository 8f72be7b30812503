"""`humanscope iris run`: from models to the five IRIS tables."""
