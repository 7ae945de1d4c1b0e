import colorsys
import csv
import os
import subprocess
from xml.etree.ElementTree import parse

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, read_legend, read_raster, write_raster

import isoseg
from isoseg.classmap.legend import write_csv
from isoseg.classmap.reading import open_map
from isoseg.classmap.renaming import Renaming, read_renamings
from isoseg.errors import InputError

PLAIN = "value,name,color\n1,Forêt,#00aa00\n2,Bâti,\n"
SAVED = {
    "plain": PLAIN.encode(),
    "bom": PLAIN.encode("utf-8-sig"),
    "windows": PLAIN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "title": f"Names, by value; 2024\n\n{PLAIN}".encode(),
    "sep line": f"sep=;\n{PLAIN.replace(',', ';')}".encode(),
    "columns": ' Colour ;Ha;NAME;Value\n#0A0;1,5; Forêt ;1,0\n;;;\n;2,5;"Bâti";2\n;4;;\n'.encode(),
    "notes": 'value,name,color,note\n1,Forêt,00aa00,"two\nlines"\n2,Bâti\n'.encode(),
}


def recoded(map_path, text, **options):
    legend = map_path.with_name("names.csv")
    legend.write_text(text, "utf-8")
    return isoseg.recode(map_path, legend, map_path.with_name("out.tif"), **options)


@pytest.mark.parametrize("form", SAVED)
def test_a_legend_as_spreadsheets_save_it(tmp_path, form):
    (tmp_path / "l.csv").write_bytes(SAVED[form])
    found = read_renamings(tmp_path / "l.csv", [1, 2, 3], None)
    assert found == [Renaming(1, "Forêt", "#00aa00"), Renaming(2, "Bâti")]


def test_another_code_page_is_named(tmp_path, caplog):
    (tmp_path / "l.csv").write_bytes("value,name\n1,Лес\n".encode("cp1251"))
    assert read_renamings(tmp_path / "l.csv", [1], "cp1251") == [Renaming(1, "Лес")]
    assert not caplog.text
    read_renamings(tmp_path / "l.csv", [1], None)
    assert "--encoding" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nvalue,name\n1,a\n\n7,b\n", "row 5: the map has no class 7"),
        ("value,name\n1,a\n1,b\n", "row 3: value 1 is already in row 2"),
        ("value,name\n1.5,a\n", "row 2: the value '1.5' is not a whole number"),
        ("value;name\n1.000;a\n", "row 2: the value '1.000'"),
        ("value,name\n,a\n", "row 2: it has no value"),
        ("value,name\n1,oak, ash\n", "row 2: it has more cells"),
        ('value,name\n1,"oak\n2,ash\n', "row 2: a quote is not closed"),
        ('name,value\n"oak,1\nash,2\n', "row 2: a quote is not closed"),
        ("value,name,color\n1,a,green\n", "row 2: expected a color"),
        ("value,name,Name\n1,a,b\n", "row 1: two columns are called name"),
        ("1,a\n2,b\n", "no header row"),
        ("", "no header row"),
        ("value,name\n", "no class below"),
    ],
)
def test_a_fault_names_its_row(tmp_path, text, message):
    (tmp_path / "l.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_renamings(tmp_path / "l.csv", [1, 2], None)


@given(st.text("=+-@'\",;|<&é水 1a", min_size=1).map(str.strip).filter(bool))
def test_any_name_survives_the_csv(tmp_path, name):
    write_csv(tmp_path / "l.csv", [["value", "name"], [1, name]])
    assert read_renamings(tmp_path / "l.csv", [1], None) == [Renaming(1, name)]


def test_names_stay_text_in_every_file(classified, tmp_path):
    names = ["=1+1", "<b>Forêt & eau", '\'t "Zand", &amp; ]]>', "-5"]
    with (tmp_path / "l.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("value", "name"), *enumerate(names, 1)])
    first = isoseg.recode(classified, tmp_path / "l.csv", tmp_path / "a.tif").path
    assert read_legend(first)[0]["name"] == "'=1+1"
    assert [e.get("label") for e in parse(tmp_path / "a.qml").iter("paletteEntry")] == names
    assert [row.name for row in open_map(first).legend.rows] == names
    second = isoseg.recode(classified, tmp_path / "a.legend.csv", tmp_path / "b.tif")
    assert [item.name for item in second.model.classes] == names


def test_one_name_makes_one_class(scene, classified):
    before, colors = read_raster(classified), [row["color"] for row in read_legend(classified)]
    result = recoded(classified, f"value,name,color\n4,Forest,{colors[3]}\n2, forest,#112233\n")
    labels = read_raster(result.path)
    assert (labels == np.where(before == 4, 2, before)).all()
    assert [(row.value, row.name, row.color) for row in result.legend.rows] == [
        (1, "Class 1", colors[0]),
        (2, "Forest", "#112233"),
        (3, "Class 3", colors[2]),
    ]
    members, merged = read_raster(scene, None)[:, labels == 2], result.legend.rows[1]
    assert merged.pixels == members.shape[1]
    assert merged.mean == pytest.approx(members.mean(axis=1))
    assert merged.std == pytest.approx(members.std(axis=1))


def test_a_class_left_out_stays_when_another_joins_it(classified):
    color = read_legend(classified)[2]["color"]
    rows = recoded(classified, "value,name,color\n1,class 3,#010101\n2,,#020202\n").legend.rows
    assert [(row.value, row.name, row.color) for row in rows[:2]] == [
        (2, "Class 2", "#020202"),
        (3, "Class 3", color),
    ]


@pytest.mark.parametrize(
    ("name", "hues"),
    [
        ("water", (190, 230)),
        ("Forest lakes 2", (190, 230)),
        ("Salt_marshes", (160, 195)),
        ("Deciduous FOREST", (80, 160)),
        ("Cropland", (40, 60)),
        ("Built-up area", (-25, 15)),
    ],
)
def test_a_well_known_name_gets_a_fitting_color(classified, name, hues):
    before = [row["color"] for row in read_legend(classified)]
    rows = recoded(classified, f"value,name,color\n3,{name},{before[2]}\n").legend.rows
    hue = 360 * colorsys.rgb_to_hsv(*rows[2].rgb)[0]
    assert (hue - hues[0]) % 360 < hues[1] - hues[0]
    assert [row.color for row in rows if row.value != 3] == before[:2] + before[3:]


@pytest.mark.parametrize("name", ["Non-forest", "Cleared forest", "Seasonal", "Plot 7"])
def test_other_names_keep_their_color(classified, name):
    color = read_legend(classified)[2]["color"]
    assert recoded(classified, f"value,name\n3,{name}\n").legend.rows[2].color == color


def test_a_color_that_a_person_gave_outlasts_later_names(classified, tmp_path):
    first = recoded(classified, "value,name,color\n1,Water,#ff0000\n")
    assert first.legend.rows[0].color == "#ff0000"
    (tmp_path / "l.csv").write_text("value,name\n1,Forest\n")
    second = isoseg.recode(first.path, tmp_path / "l.csv", tmp_path / "second.tif")
    assert second.legend.rows[0].color == "#ff0000"


def test_a_merged_class_takes_the_color_of_the_part_that_fits(classified, tmp_path):
    first = recoded(classified, "value,name\n1,Sand\n2,River\n")
    (tmp_path / "l.csv").write_text("value,name\n1,Water\n2,Water\n")
    second = isoseg.recode(first.path, tmp_path / "l.csv", tmp_path / "second.tif")
    assert second.legend.rows[0].color == first.legend.rows[1].color


def test_another_programs_map(tmp_path):
    path = write_raster(tmp_path / "in.tif", np.array([[0, 311, 312, -1]], "int16"), nodata=-1)
    result = recoded(path, "value,name\n312,Forest\n311,Forest\n")
    assert read_raster(result.path).tolist() == [[0, 311, 311, -1]]
    assert not (tmp_path / "out.model.json").exists()


def test_names_from_a_reference(cli, classified, tmp_path):
    before = read_raster(classified)
    truth = np.array([0, 10, 10, 20, 0], "uint8")[before]
    truth[(before == 1) & (np.arange(128) < 20)] = 20
    reference = write_raster(tmp_path / "truth.tif", truth, nodata=0)
    code, _, err = cli("recode", classified, "--from", reference, "-o", tmp_path / "out.tif")
    assert code == 0
    assert "stay: 4" in err
    assert (read_raster(tmp_path / "out.tif") == np.array([0, 1, 1, 3, 4])[before]).all()
    first, second, third = (row["name"] for row in read_legend(tmp_path / "out.tif"))
    assert ("10" in first, "20" in second, third) == (True, True, "Class 4")


def test_a_name_that_the_terminal_cannot_show(classified, tmp_path):
    (tmp_path / "l.csv").write_text("value,name\n1,水 é\n", "utf-8")
    command = [*COMMAND, "recode", classified, tmp_path / "l.csv", "-o", tmp_path / "out.tif"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert "? é" in shown.decode("cp1252")
