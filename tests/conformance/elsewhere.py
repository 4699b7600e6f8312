"""The operators whose tests need files or callbacks, by pattern, with the tests that have them."""

ELSEWHERE = {
    "readers.*": "test_reader*.py",
    "experimental.readers.*": "test_reader*.py",
    "io.file.read": "test_*.py",
    "get_property": "test_*.py",
    "decoders.*": "test_decoder*.py",
    "experimental.decoders.*": "test_decoder*.py",
    "*peek_image_shape": "test_decoder*.py",
    "external_source": "test_external_source.py",
    "constant": "test_*.py",
    "_conditional.*": "test_conditionals.py",
    "_torchvision.*": "test_dataloader_transforms.py",
    "resize": "test_resize.py",
    "random_resized_crop": "test_resize.py",
    "crop_mirror_normalize": "test_crop_mirror_normalize.py",
    "random.uniform": "test_random.py",
    "random.coin_flip": "test_random.py",
    "dump_image": "test_dump_image.py",
}
