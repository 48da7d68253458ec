"""Runs in verl's environment: the lengths that its filter finds for prompts with images."""

import sys
from pathlib import Path
from unittest.mock import MagicMock, patch

import transformers
import verl
from hydra import compose, initialize_config_dir
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import Qwen2VLImageProcessorPil
from verl.utils import hf_tokenizer
from verl.utils.dataset import rl_dataset


def main(request):
    bases = {name: getattr(transformers, case["processor"]) for name, case in request.items()}
    # qwen_vl_utils imports torchvision, which only videos use.
    sys.modules.update(dict.fromkeys(("torchvision", "torchvision.transforms"), MagicMock()))
    with initialize_config_dir(
        str(Path(verl.__file__).parent / "trainer/config"), version_base=None
    ):
        return {name: measure(bases[name], case) for name, case in request.items()}


def measure(base, case):
    from qwen_vl_utils import smart_resize

    class WithoutVideo(base):
        def check_argument_for_proper_class(self, *_):
            pass

    data = compose("ppo_trainer", [*case["overrides"], "data.filter_overlong_prompts=true"]).data
    data.filter_overlong_prompts_workers = None
    tokenizer = hf_tokenizer(case["folder"])
    images = Qwen2VLImageProcessorPil.from_pretrained(case["folder"])
    processor = WithoutVideo(images, tokenizer, None, chat_template=tokenizer.chat_template)
    lengths, build = [], rl_dataset.build_multimodal_processor_inputs

    def noting(*args, **kwargs):
        inputs = build(*args, **kwargs)
        lengths.append(len(inputs["input_ids"][0]))
        return inputs

    with patch.object(rl_dataset, "build_multimodal_processor_inputs", noting):
        dataset = rl_dataset.RLHFDataset(list(data.train_files), tokenizer, data, processor)

    def tokens(size):
        try:
            resized = smart_resize(*size, factor=2 * data.image_patch_size)
            return images.get_number_of_image_patches(*resized, {}) // images.merge_size**2
        except (ValueError, ZeroDivisionError):
            return None

    return {"lengths": lengths, "kept": len(dataset), "tokens": list(map(tokens, case["sizes"]))}
