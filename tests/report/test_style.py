import pytest

from flexfit.report.style import as_files, panels


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each glyph that it draws as a box
def test_chinese_japanese_and_korean_labels_are_drawn():
    figure, (axes,) = panels(1)
    axes.set(title="对照组 對照組 患者", xlabel="うつ病 グループ", ylabel="대조군 β")
    pdf = as_files(figure, "labels")["labels.pdf"]
    assert b"NotoSansCJK" in pdf and b"LastResort" not in pdf
