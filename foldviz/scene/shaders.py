"""`lighting.py` on the graphics card. A point is a shaded disc, which costs software
OpenGL little more than a plain one; VTK's own spheres cost it three times as much."""

from typing import Any

from foldviz.core import palette
from foldviz.core.palette import LIGHT, Theme
from foldviz.scene.lighting import AMBIENT, DIFFUSE, GLOSS, GLOSS_POWER, HAZE_FROM, LIGHT_FROM

DISTANCE = 200.0  # in scene units, from the camera to the middle; far, so few outliers are clipped
HARD_EDGE = 1000  # a `sharpness` so high that a point's rim is not blended
_LIGHTING = f"""
  float facing = clamp(dot(normal, vec3{LIGHT_FROM}), 0.0, 1.0);
  vec3 colour = vertexColorVSOutput.rgb;
  vec3 lit = colour * ({AMBIENT} + {DIFFUSE} * facing) + {GLOSS} * pow(facing, {GLOSS_POWER}.0);
  float nearness = ({DISTANCE} - 1.0 - gl_FragCoord.z * {2 * DISTANCE - 1}) / reach;
  float faded = haze * clamp(({HAZE_FROM} - nearness) / {1 + HAZE_FROM}, 0.0, 1.0);
  colour = mix(colour, min(lit, 1.0), relief);
  gl_FragData[0] = vec4(mix(colour, background, faded), cover * opacity);
"""
# `sharpness` is the radius in pixels for a smooth rim, which needs points in order of depth.
POINTS = """
  vec2 offset = (2.0 * gl_PointCoord - 1.0) * vec2(1.0, -1.0);
  float cover = clamp((1.0 - length(offset)) * sharpness, 0.0, 1.0);
  if (cover < 0.02) discard;
  vec3 normal = vec3(offset, sqrt(max(0.0, 1.0 - dot(offset, offset))));
"""
MESH = """
  vec3 normal = normalize(normalVCVSOutput);
  normal *= normal.z < 0.0 ? -1.0 : 1.0;
  float cover = 1.0;
"""


def shade(actor: Any, normals: str) -> None:
    """`normals` is `POINTS` or `MESH`."""
    shader = actor.GetShaderProperty()
    shader.AddFragmentShaderReplacement("//VTK::Light::Impl", True, normals + _LIGHTING, False)
    set_uniforms(actor, reach=1, haze=0, relief=0, sharpness=HARD_EDGE)
    set_background(actor, LIGHT)


def set_uniforms(actor: Any, **values: float) -> None:
    uniforms = actor.GetShaderProperty().GetFragmentCustomUniforms()
    for name, value in values.items():
        uniforms.SetUniformf(name, value)


def set_background(actor: Any, theme: Theme) -> None:
    colour = (palette.rgb((theme.background,))[0] / 255).tolist()
    actor.GetShaderProperty().GetFragmentCustomUniforms().SetUniform3f("background", colour)
