"""Draw the README's cut-outs and crops: python docs/figures/showcase.py OUT.jpg"""

import sys

from PIL import Image, ImageOps

import popout
from recipes import GAP, make_contact_sheet, open_example


def draw_row(name):
    photo = open_example(name)
    cutout = popout.cutout(photo, background="lightblue", size=(480, 480), margin=0.05)
    tiles = {
        "photo": ImageOps.pad(photo, (600, 400), color="white"),
        "cutout": Image.fromarray(cutout),
        "background_blur": Image.fromarray(
            popout.cutout(ImageOps.fit(photo, (480, 480)), background_blur=0.02)
        ),
        "crop 16:9": popout.thumbnail(photo, (480, 270)),
        "9:16": popout.thumbnail(photo, (225, 400)),
    }
    return make_contact_sheet(tiles, 180)


if __name__ == "__main__":
    rows = [draw_row(name) for name in ("astronaut", "coffee")]
    sheet = Image.new("RGB", (rows[0].width, len(rows) * (rows[0].height + GAP) - GAP), "white")
    for index, tiles in enumerate(rows):
        sheet.paste(tiles, (0, index * (tiles.height + GAP)))
    sheet.save(sys.argv[1], quality=85)
