import pytest

from flexfit.figures.style import panels, save


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each glyph that it draws as a box
def test_chinese_japanese_and_korean_labels_are_drawn(tmp_path):
    figure, (axes,) = panels(1)
    axes.set(title="对照组 對照組 患者", xlabel="うつ病 グループ", ylabel="대조군 β")
    _, pdf = save(figure, tmp_path / "labels")
    assert b"NotoSansCJK" in pdf.read_bytes() and b"LastResort" not in pdf.read_bytes()
