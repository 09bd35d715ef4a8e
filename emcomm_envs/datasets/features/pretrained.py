"""Frozen features from a Hugging Face image or video model."""

from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from emcomm_envs.datasets.backbones import model_files
from emcomm_envs.datasets.features.attention import blocked_attention
from emcomm_envs.datasets.features.loading import load_vision_model, model_folder
from emcomm_envs.datasets.features.preprocessing import load_preprocessor
from emcomm_envs.devices import bfloat16_is_fast, check_device, default_device
from emcomm_envs.digests import digest, file_checksum
from emcomm_envs.memory import keep_freed_memory
from emcomm_envs.views import evenly_spaced

# A change in how a model's features are made needs a new version, or the cache would be stale.
ENCODER_VERSION = 2
IMAGES_PER_BATCH = 8
# Only these are known to lose nothing that matters in 16 bits.
PAPER_FAMILIES = ("dinov2", "vjepa2")
# Those whose order of tokens is known.
VIDEO_FAMILIES = ("vjepa2", "videomae", "vivit", "timesformer", "xclip_vision_model")


class PretrainedEncoder:
    """Maps uint8 frames ``(T, H, W, 3)`` to one feature vector a time step.

    An image model gives its class token for each frame, or its mean patch if it has no such
    token. A video model gives its mean patch for each of its time steps.
    """

    def __init__(self, source: str, device: str | None = None, threads: int | None = None) -> None:
        if threads:
            torch.set_num_threads(threads)
        keep_freed_memory()
        device = device or default_device()
        check_device(device)
        self.device = torch.device(device)
        self.folder = model_folder(source)
        try:
            self._load()
        except Exception as error:  # a model that does not fit can fail in any way
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            if not isinstance(error, ValueError | OSError):
                reason = f"{type(error).__name__}: {reason}"
            raise ValueError(
                f"The backbone {source!r} cannot be used: {reason}. The manual's page on "
                "backbones lists the families that work, and shows how to pass any other model "
                "as a function."
            ) from error

    def _load(self) -> None:
        self.model = load_vision_model(self.folder).to(self.device)
        self.family: str = self.model.config.model_type
        # V-JEPA 2 takes any whole number of steps; models with learned positions take one length.
        stated_frames = getattr(self.model.config, "num_frames", None)
        self.frames: int | None = None if self.family == "vjepa2" else stated_frames
        self.video = self.family in VIDEO_FAMILIES
        if self.frames and not self.video:
            raise ValueError(f"the order of the tokens of a {self.family} video model is unknown")
        self.preprocess = load_preprocessor(self.folder, self.family, self.video)
        self.has_class_token = any(
            name.endswith(("cls_token", "class_embedding"))
            for name, _ in self.model.named_parameters()
        )
        self.use_bfloat16 = self.family in PAPER_FAMILIES and bfloat16_is_fast(self.device)
        if self.use_bfloat16:  # autocast would round these weights again for every picture
            for layer in self.model.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()
        if self.family == "vjepa2" and self.use_bfloat16 and self.device.type == "cpu":
            transformers.AttentionInterface.register("emcomm_blocked", blocked_attention)
            self.model.set_attn_implementation("emcomm_blocked")
        if not self.video and self.family not in PAPER_FAMILIES:
            self._check_repeatable()

    def _check_repeatable(self) -> None:
        frame = np.random.default_rng(0).integers(256, size=(1, 32, 32, 3), dtype=np.uint8)
        first, second = self(frame), self(frame)
        if np.abs(first - second).max() > 1e-3 * np.abs(first).max():
            raise ValueError("it gives other features each time that it sees the same frame")

    @torch.inference_mode()
    def __call__(self, frames: NDArray[np.uint8]) -> NDArray[np.floating[Any]]:
        if self.video:
            features = self._encode_video(frames)
        else:
            batches = np.split(frames, range(IMAGES_PER_BATCH, len(frames), IMAGES_PER_BATCH))
            features = torch.cat([self._encode_images(batch) for batch in batches])
        if self.family in PAPER_FAMILIES and features.half().isfinite().all():
            features = features.half()
        return np.asarray(features.cpu().numpy())

    def checksum(self) -> str:
        """Of all that decides the features: weights, settings, code and arithmetic."""
        contents = [(path.name, file_checksum(path)) for path in model_files(self.folder)]
        code = ENCODER_VERSION, transformers.__version__
        return digest(contents, code, self.device.type, self.use_bfloat16)

    def _tokens(self, pixel_values: torch.Tensor, **options: Any) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.use_bfloat16):
            tokens: torch.Tensor = self.model(pixel_values, **options).last_hidden_state
        return tokens.float()

    def _encode_images(self, images: NDArray[np.uint8]) -> torch.Tensor:
        inputs = self.preprocess(images, self.device)
        if self.family == "vit_mae":  # it shuffles its patches by this, or else at random
            patches = self.model.embeddings.patch_embeddings.num_patches
            inputs["noise"] = torch.arange(patches, device=self.device).expand(len(images), -1)
        tokens = self._tokens(**inputs)
        if tokens.ndim == 4:  # a convolutional network's feature map
            return tokens.mean((2, 3))
        if "pixel_attention_mask" in inputs:  # the rest is padding
            return tokens[:, inputs["pixel_attention_mask"][0].bool()].mean(1)
        # DINOv3's ConvNeXt has no learned token, but puts its mean patch first.
        first = self.has_class_token or self.family == "dinov3_convnext"
        return tokens[:, 0] if first else tokens.mean(1)

    def _encode_video(self, frames: NDArray[np.uint8]) -> torch.Tensor:
        frames_per_step = int(np.ravel(getattr(self.model.config, "tubelet_size", 1))[0])
        length = self.frames or len(frames) + -len(frames) % frames_per_step
        chosen = frames[list(evenly_spaced(length, among=len(frames)))]
        if self.family == "xclip_vision_model":  # takes a clip as a batch, with a token a frame
            return self._encode_images(chosen)
        pixels = self.preprocess(chosen, self.device)["pixel_values"]
        options = {"skip_predictor": True} if self.family == "vjepa2" else {}
        patches = self._tokens(pixels[None], **options)[0, int(self.has_class_token) :]
        steps = length // frames_per_step
        if self.family == "timesformer":  # the one model whose tokens run time last
            return patches.view(-1, steps, patches.shape[-1]).mean(0)
        return patches.view(steps, -1, patches.shape[-1]).mean(1)
