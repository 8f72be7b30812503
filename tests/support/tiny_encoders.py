"""Image encoders and a Stable Diffusion pipeline with a few thousand random weights."""

import torch
import transformers as hf

from support.tiny_models import VISION, tokenizer

_TEXT = {"vocab_size": 320, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
_TEXT |= {"num_attention_heads": 2, "max_position_embeddings": 128, "bos_token_id": 257, "eos_token_id": 258}


def save_encoder(folder, kind="vit", seed=0):
    torch.manual_seed(seed)
    if kind == "clip":
        hf.CLIPModel(hf.CLIPConfig(text_config=_TEXT, vision_config=VISION, projection_dim=8)).save_pretrained(folder)
        tokenizer().save_pretrained(folder)
    else:
        hf.ViTModel(hf.ViTConfig(**VISION), add_pooling_layer=False).save_pretrained(folder)
    hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32).save_pretrained(folder)
    return str(folder)


def save_pipeline(folder):
    import diffusers

    torch.manual_seed(0)
    words = tokenizer()
    words.model_max_length = 128
    blocks = {"block_out_channels": (8,), "layers_per_block": 1, "norm_num_groups": 4}
    diffusers.StableDiffusionPipeline(
        vae=diffusers.AutoencoderKL(**blocks),
        text_encoder=hf.CLIPTextModel(hf.CLIPTextConfig(**_TEXT)),
        tokenizer=words,
        unet=diffusers.UNet2DConditionModel(
            sample_size=16,
            down_block_types=("DownBlock2D",),
            up_block_types=("UpBlock2D",),
            cross_attention_dim=16,
            attention_head_dim=2,
            **blocks,
        ),
        scheduler=diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return str(folder)
