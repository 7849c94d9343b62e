"""Save autoencoders with sae-lens itself, and give its own answers. These run in a worker."""

import json

import torch
from sae_lens import SAE
from safetensors.torch import save_file


def saelens(folder, x, config):
    torch.manual_seed(0)
    sae = SAE.from_dict({"d_in": x.shape[1], "d_sae": 48, **config})
    for parameter in sae.parameters():
        parameter.data = torch.randn_like(parameter) / 4
    sae.save_model(folder)
    with torch.no_grad():
        codes = sae.encode(torch.from_numpy(x))
        return (codes > 0).numpy(), sae.decode(codes).numpy()


def sparsify(folder, x, config):
    torch.manual_seed(0)
    d = x.shape[1]
    shapes = {"encoder.weight": (48, d), "encoder.bias": (48,), "W_dec": (48, d), "b_dec": (d,)}
    stored = {name: (torch.randn(shape) / 4).bfloat16() for name, shape in shapes.items()}
    save_file(stored, folder / "sae.safetensors")
    (folder / "cfg.json").write_text(json.dumps({"d_in": d, **config}))
    w = {name: tensor.float() for name, tensor in stored.items()}
    signal = torch.relu((torch.from_numpy(x) - w["b_dec"]) @ w["encoder.weight"].T + w["encoder.bias"])
    top = signal.topk(config["k"])
    codes = torch.zeros_like(signal).scatter(1, top.indices, top.values)
    return (codes > 0).numpy(), (codes @ w["W_dec"] + w["b_dec"]).numpy()
