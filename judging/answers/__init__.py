"""Prompts and answers: their texts, their traits and the families of the models that wrote them."""
