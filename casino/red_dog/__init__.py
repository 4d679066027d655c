"""Red Dog: will the third card fall between the first two?"""
