"""Words by which the names of folders show what they stand for."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GESTURES = _words("""
    swipe swing slide push pull wave clap circle square triangle zigzag draw tap click press
    flick pinch grab grasp release expand zoom rotate roll flip turn twist shake snap scroll
    sweep cross point fist palm thumb thumbs open close left right up down forward back backward
    clockwise anticlockwise counterclockwise raise lift throw toss catch punch kick jab hook
    uppercut block walk walking run running jump jumping sit sitting stand standing fall falling
    squat bend lie drink eat pick pickup carry stop start hello bye thanks yes no ok please
    sorry help nothing idle still empty background rest none zero one two three four five six
    seven eight nine
""")
GIVEN_NAMES = _words("""
    adam ahmed alex ali alice amy ana andrea ann anna anne ben bob carl carlos carol cat charlie
    chen chris cy dan daniel dave david emily emma eva eve fatima frank hans ivan jack james jan
    jane jim joe john jose juan julia kate kim laura lee leo li lin lisa liu luca lucy marco
    maria mark mary max me michael mike mohammed nina omar paul peter priya raj sam sara sarah
    sofia sue thomas tim tom wang wei wu yang yuki zhang zhao zoe
""")
PLACES = _words("""
    lab laboratory office kitchen hall hallway corridor classroom bedroom livingroom living
    lobby home apartment library garden street car indoor indoors outdoor outdoors meeting
    conference room
""")
TIMES = _words("""
    morning noon afternoon evening night today yesterday monday tuesday wednesday thursday
    friday saturday sunday mon tue wed thu fri january february march july september october
    november december first second third before after early late
""")
CONDITIONS = _words("""
    raw clean noisy quiet filtered processed original originals augmented aug synthetic real old
    new near far slow fast normal los nlos front side phone tablet laptop
""")
# Before a number, as in `batch2`. The word becomes the column's name.
NUMBERED_CONDITIONS = (
    "batch|run|round|block|fold|split|group|exp|experiment|setup|config|condition|position|pos|"
    "orientation|angle|distance|dist|device|receiver|rx|antenna|ant|link|camera|cam|"
    "kinect|sensor|phone|speed|rec|capture|set|data|dataset|version|v"
)
