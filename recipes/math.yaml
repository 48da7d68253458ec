# On the first of each month. A new version waits until you promote it:
#   rlprep tag DigitalLearningGmbH/MATH-lighteval@VERSION latest
dataset: DigitalLearningGmbH/MATH-lighteval
schedule: "0 5 1 * *"
promote: false
