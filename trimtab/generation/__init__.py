"""A local language model, steered by the concept engine.

`chat.Chat` is the way in. The model lives in a worker, where `engine` runs the modules that import torch.
"""
