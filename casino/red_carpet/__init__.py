"""Red Carpet: buy cards at auction, then show your best four. Invented by Mike Church."""
