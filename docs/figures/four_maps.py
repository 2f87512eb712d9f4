"""Draw the four maps of public-domain photos: python docs/figures/four_maps.py OUT.jpg

The photos need `pip install --pre scikit-image`.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage import data

import popout

METHODS = ("subject", "attention", "density", "contrast")
PHOTOS = (data.coffee, data.chelsea, data.astronaut, data.camera)
WIDTH, HEIGHT, GAP, HEADING_HEIGHT = 192, 144, 4, 26


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    size = (
        (len(METHODS) + 1) * (WIDTH + GAP) - GAP,
        HEADING_HEIGHT + len(PHOTOS) * (HEIGHT + GAP) - GAP,
    )
    sheet = Image.new("RGB", size, "white")
    font = ImageFont.load_default(16)
    for column, name in enumerate(("photo", *METHODS)):
        center = column * (WIDTH + GAP) + WIDTH / 2, HEADING_HEIGHT / 2
        ImageDraw.Draw(sheet).text(center, name, "black", font, anchor="mm")
    for row, load in enumerate(PHOTOS):
        photo = ImageOps.fit(Image.fromarray(load()), (400, 300), centering=(0.5, 0.1))
        maps = [np.round(255 * popout.saliency(photo, name)).astype(np.uint8) for name in METHODS]
        for column, tile in enumerate([photo, *map(Image.fromarray, maps)]):
            corner = column * (WIDTH + GAP), HEADING_HEIGHT + row * (HEIGHT + GAP)
            sheet.paste(tile.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS), corner)
    sheet.save(output, quality=85)


if __name__ == "__main__":
    main()
