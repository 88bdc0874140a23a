"""Models as a search sees them: the protocol, the folder and the prompt, and the ONNX, torch and Hugging Face engines.

Only transformer.py, device.py, pretrained.py and the torch_* modules import torch.
"""
